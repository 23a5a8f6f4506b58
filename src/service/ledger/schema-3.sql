-- What version 3 of the ledger adds to version 2.

-- Version 2 reads this table before each write. Renaming it stops a server that is still running
-- from carrying progress into a session without its currency.
ALTER TABLE write_block RENAME TO write_refusal;

-- The operator's label for the money that the session is played with.
ALTER TABLE sessions ADD COLUMN currency TEXT;

-- Whether the session's last round still awaited a move when the session was revealed.
ALTER TABLE sessions ADD COLUMN finished_by_reveal BIGINT NOT NULL DEFAULT 0;

-- The name of the API key that sent `idempotency_key`. It is null if that was before this version.
ALTER TABLE sessions ADD COLUMN api_key_name TEXT;
DROP INDEX sessions_by_idempotency_key;
CREATE UNIQUE INDEX sessions_by_idempotency_key ON sessions (idempotency_key, api_key_name)
  WHERE idempotency_key IS NOT NULL;

CREATE INDEX sessions_awaiting_a_move ON sessions (practice, serial) WHERE open_stake IS NOT NULL;
CREATE INDEX blind_sessions_by_client_seed ON sessions (client_seed) WHERE blind = 1;

-- It has a row from the making of the ledger until its first API key. An older ledger has none,
-- since nothing shows whether its keys were revoked.
CREATE TABLE first_api_key_due (
  due BIGINT NOT NULL
);
