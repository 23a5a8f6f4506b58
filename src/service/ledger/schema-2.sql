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
-- from adding sessions that the public log would lack.
ALTER TABLE handover RENAME TO write_block;
