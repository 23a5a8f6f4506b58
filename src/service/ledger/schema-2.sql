-- What version 2 of the ledger adds to version 1.

-- The public log. `hashes` holds 32 bytes for each complete subtree that ends with this leaf, by height.
CREATE TABLE leaves (
  practice BIGINT NOT NULL,
  position BIGINT NOT NULL,
  session TEXT NOT NULL,
  statement TEXT NOT NULL,
  hashes BLOB NOT NULL,
  PRIMARY KEY (practice, position)
);
CREATE INDEX leaves_by_session ON leaves (session);

-- In a blind session, the player's link for each round, and for the session's latest round.
ALTER TABLE sessions ADD COLUMN blind BIGINT NOT NULL DEFAULT 0;
ALTER TABLE sessions ADD COLUMN player_link BLOB;
ALTER TABLE rounds ADD COLUMN player_link BLOB;

-- Version 1 reads this table before each write. Renaming it stops a server that is still running
-- from adding sessions that the public log would lack. Its state may now be `backup` too.
ALTER TABLE handover RENAME TO write_block;

-- The order of all rounds of a series, with a row for each commit. `total` counts the rounds up to
-- and including this row's, and `runs` says which they are.
CREATE TABLE journal (
  practice BIGINT NOT NULL,
  total BIGINT NOT NULL,
  runs TEXT NOT NULL,
  PRIMARY KEY (practice, total)
) WITHOUT ROWID;

-- The operator's own reference for the player, and its key for the request that made the session.
ALTER TABLE sessions ADD COLUMN player TEXT;
ALTER TABLE sessions ADD COLUMN idempotency_key TEXT;
CREATE INDEX sessions_by_player ON sessions (player, serial) WHERE player IS NOT NULL;
CREATE UNIQUE INDEX sessions_by_idempotency_key ON sessions (idempotency_key)
  WHERE idempotency_key IS NOT NULL;

-- The time of the last round or move, or null if that was before this version or there is none.
ALTER TABLE sessions ADD COLUMN active_at BIGINT;
-- Whether the rounds of this practice session were deleted.
ALTER TABLE sessions ADD COLUMN pruned BIGINT NOT NULL DEFAULT 0;

-- `hash` is the SHA-256 of the key, and `scopes` a list between commas.
CREATE TABLE api_keys (
  name TEXT PRIMARY KEY,
  hash BLOB NOT NULL,
  scopes TEXT NOT NULL
);
INSERT INTO api_keys SELECT 'default', hash, 'play,read,metrics' FROM api_key;
DROP TABLE api_key;

-- At most one row, if seeds and signing keys are encrypted: no bytes, encrypted under the same key.
CREATE TABLE encryption (
  key_check BLOB NOT NULL
);

-- A server changes this row to find out whether the database takes writes again after a failure.
CREATE TABLE write_probe (
  writes BIGINT NOT NULL
);
INSERT INTO write_probe VALUES (0);
