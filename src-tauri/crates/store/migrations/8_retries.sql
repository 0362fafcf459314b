-- One table for what a retry is owed, whether credit or a wallet paid.

ALTER TABLE retries RENAME TO old_retries;

-- With an idempotency key, every repeat gets the result. Without one, a single retry does, or for a wallet each
-- retry until it is delivered. Without a result, the retry runs again free.
CREATE TABLE retries (
    -- The call that credit paid for. A free call and a wallet's purchase get a negative number.
    id INTEGER PRIMARY KEY,
    -- 0 for a wallet's purchase, which has the next two.
    buyer INTEGER NOT NULL,
    payer TEXT,
    settlement INTEGER,
    digest BLOB NOT NULL,
    idempotency_key BLOB,
    -- NULL until the settlement has ended.
    expires_at_ms INTEGER,
    bytes INTEGER NOT NULL DEFAULT 0,
    result TEXT,
    CONSTRAINT has_one_owner CHECK ((buyer = 0) = (settlement IS NOT NULL))
) STRICT;

INSERT INTO retries (id, buyer, digest, idempotency_key, expires_at_ms, bytes, result)
SELECT call, buyer, digest, idempotency_key, expires_at_ms, coalesce(octet_length(result), 0), result FROM old_retries;

INSERT INTO retries (id, buyer, payer, settlement, digest, idempotency_key, expires_at_ms, bytes, result)
SELECT (SELECT min(0, coalesce(min(call), 0)) FROM old_retries) - settlement, 0, settlements.payer, settlement,
       digest, idempotency_key, expires_at_ms, bytes, result
FROM settlement_results CROSS JOIN settlements ON settlements.id = settlement;

DROP TABLE old_retries;
DROP TABLE settlement_results;
DROP INDEX settlements_by_key;
ALTER TABLE settlements DROP COLUMN idempotency_key;

CREATE INDEX retries_by_key ON retries (buyer, idempotency_key) WHERE idempotency_key IS NOT NULL;
CREATE INDEX retries_by_expiry ON retries (expires_at_ms);
CREATE INDEX retries_by_payer ON retries (payer, bytes) WHERE payer IS NOT NULL;
CREATE UNIQUE INDEX retries_by_settlement ON retries (settlement) WHERE settlement IS NOT NULL;
