-- Version 1 of the ledger. Times are Unix seconds, and flags are 0 or 1.
-- It is written for SQLite; postgres/mod.rs translates the two words that differ.

CREATE TABLE rules (
  hash TEXT PRIMARY KEY,
  canonical TEXT NOT NULL
);

-- New sessions use the key with the highest number. A session keeps its key for life.
CREATE TABLE signing_keys (
  number BIGINT PRIMARY KEY,
  secret BLOB NOT NULL,
  created_at BIGINT NOT NULL
);

-- At most one row: the SHA-256 of the service's API key.
CREATE TABLE api_key (
  hash BLOB NOT NULL
);

CREATE TABLE sessions (
  -- Rises with time, so that the rounds of open sessions lie together at the end of their table.
  number BIGINT PRIMARY KEY,
  id TEXT NOT NULL UNIQUE,
  practice BIGINT NOT NULL,
  serial BIGINT NOT NULL,
  rules_hash TEXT NOT NULL REFERENCES rules,
  signing_key BIGINT NOT NULL REFERENCES signing_keys,
  server_seed TEXT NOT NULL,
  -- The seed of the session that may follow, whose commitment is published with this one's.
  next_server_seed TEXT NOT NULL,
  created_at BIGINT NOT NULL,
  carried_from TEXT UNIQUE,
  carried_drills BIGINT NOT NULL,
  carried_stake_sum BIGINT NOT NULL,
  client_seed TEXT,
  rounds BIGINT NOT NULL,
  drills BIGINT NOT NULL,
  stake_sum BIGINT NOT NULL,
  last_link BLOB NOT NULL,
  -- A round that awaits a move: its stake, its level, and two cell numbers for each swap so far.
  open_stake BIGINT,
  open_level BIGINT,
  open_swaps BLOB,
  closed_by TEXT,
  closed_at BIGINT,
  UNIQUE (practice, serial)
);

-- Progress and the chain's link are as they stood before the round, so that a row reads alone.
CREATE TABLE rounds (
  session BIGINT NOT NULL,
  nonce BIGINT NOT NULL,
  stake BIGINT NOT NULL,
  packed BLOB NOT NULL,
  drills BIGINT NOT NULL,
  stake_sum BIGINT NOT NULL,
  previous_link BLOB NOT NULL,
  played_at BIGINT NOT NULL,
  PRIMARY KEY (session, nonce)
) WITHOUT ROWID;

-- Each round that was among the twenty greatest pays of its kind when it was played.
CREATE TABLE top_wins (
  practice BIGINT NOT NULL,
  pay BIGINT NOT NULL,
  session BIGINT NOT NULL,
  nonce BIGINT NOT NULL,
  PRIMARY KEY (practice, pay, session, nonce)
);

-- At most one row, which bars all writes: the ledger is `arriving` from another, or has been `left`.
CREATE TABLE handover (
  id BLOB NOT NULL,
  state TEXT NOT NULL
);
