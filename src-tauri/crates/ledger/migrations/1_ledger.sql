-- Amounts are millionths of a US dollar. Times are Unix milliseconds.

CREATE TABLE buyers (
    id INTEGER PRIMARY KEY,
    public_id TEXT NOT NULL,
    label TEXT,
    created_at_ms INTEGER NOT NULL
) STRICT;

CREATE TABLE keys (
    hash BLOB PRIMARY KEY,
    buyer INTEGER NOT NULL,
    issued_by_owner INTEGER NOT NULL,
    -- The ids of the only servers it may call, separated by spaces; empty for no limit.
    servers TEXT NOT NULL,
    revoked INTEGER NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;

CREATE INDEX keys_by_buyer ON keys (buyer);

-- What was sold. A row outlives its server.
CREATE TABLE products (
    id INTEGER PRIMARY KEY,
    server_id TEXT NOT NULL,
    server_name TEXT NOT NULL,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    UNIQUE (server_id, kind, name)
) STRICT;

-- Calls that were charged, and retries that an earlier charge covered.
CREATE TABLE calls (
    id INTEGER PRIMARY KEY,
    at_ms INTEGER NOT NULL,
    buyer INTEGER NOT NULL,
    product INTEGER NOT NULL,
    charged INTEGER NOT NULL,
    duration_ms INTEGER NOT NULL,
    -- A keyed hash of the request. Arguments themselves are never stored.
    digest BLOB NOT NULL,
    retry_of INTEGER,
    -- Set when a wallet paid for it.
    settlement INTEGER,
    -- The same buyer's call before this one. The chain does an index's job and costs no write.
    previous INTEGER
) STRICT;

-- Each entry takes its amount from one account and adds it to another. rules.rs names the accounts.
CREATE TABLE entries (
    id INTEGER PRIMARY KEY,
    at_ms INTEGER NOT NULL,
    buyer INTEGER NOT NULL,
    debit INTEGER NOT NULL,
    credit INTEGER NOT NULL,
    amount INTEGER NOT NULL CHECK (amount > 0),
    call INTEGER,
    payment INTEGER
) STRICT;

CREATE TRIGGER entries_stay BEFORE UPDATE ON entries BEGIN SELECT RAISE(ABORT, 'entries are append-only'); END;
CREATE TRIGGER entries_last BEFORE DELETE ON entries BEGIN SELECT RAISE(ABORT, 'entries are append-only'); END;
CREATE TRIGGER calls_stay BEFORE UPDATE ON calls BEGIN SELECT RAISE(ABORT, 'calls are append-only'); END;
CREATE TRIGGER calls_last BEFORE DELETE ON calls BEGIN SELECT RAISE(ABORT, 'calls are append-only'); END;

-- Calls whose charge the owner gave back as credit.
CREATE TABLE returned_calls (
    call INTEGER PRIMARY KEY,
    at_ms INTEGER NOT NULL
) STRICT;

CREATE TABLE payments (
    id INTEGER PRIMARY KEY,
    at_ms INTEGER NOT NULL,
    rail TEXT NOT NULL,
    provider_id TEXT NOT NULL,
    -- What the provider's refunds call it.
    charge_id TEXT NOT NULL,
    -- The nonce of the checkout that it paid.
    checkout BLOB,
    buyer INTEGER NOT NULL,
    expected INTEGER NOT NULL,
    collected INTEGER NOT NULL,
    currency TEXT NOT NULL,
    -- NULL while the payment is held for the owner.
    credited INTEGER,
    -- How much of what was credited has been taken back.
    refunded INTEGER NOT NULL DEFAULT 0,
    -- What the provider kept. NULL while that is not known.
    fee INTEGER,
    -- After a recovery: the new buyer, the credit that moved there, and `refunded` at that time.
    moved_to INTEGER,
    moved INTEGER NOT NULL DEFAULT 0,
    refunded_before_move INTEGER NOT NULL DEFAULT 0,
    UNIQUE (rail, provider_id)
) STRICT;

CREATE INDEX payments_by_charge ON payments (rail, charge_id);
CREATE INDEX payments_by_checkout ON payments (checkout) WHERE checkout IS NOT NULL;
CREATE INDEX payments_by_buyer ON payments (buyer);

-- Refunds and disputes. One may arrive before its payment, so it names the payment as the provider does.
CREATE TABLE refunds (
    rail TEXT NOT NULL,
    charge_id TEXT NOT NULL,
    provider_id TEXT NOT NULL,
    at_ms INTEGER NOT NULL,
    amount INTEGER NOT NULL,
    currency TEXT NOT NULL,
    is_dispute INTEGER NOT NULL,
    -- False once it has failed or been won. The report with the latest time decides.
    stands INTEGER NOT NULL,
    as_of_seconds INTEGER NOT NULL,
    fee INTEGER NOT NULL,
    PRIMARY KEY (rail, charge_id, provider_id)
) STRICT, WITHOUT ROWID;

-- The owner's refunds that have had no clear answer. The name is the provider's idempotency key.
CREATE TABLE refund_attempts (
    payment INTEGER NOT NULL,
    amount INTEGER NOT NULL,
    name TEXT NOT NULL,
    PRIMARY KEY (payment, amount)
) STRICT, WITHOUT ROWID;

-- Open checkouts that the provider can be asked about, for when no webhook comes.
CREATE TABLE checkouts (
    nonce BLOB PRIMARY KEY,
    key BLOB NOT NULL,
    session TEXT NOT NULL,
    at_ms INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- Until when each provider's events have all been read.
CREATE TABLE catch_ups (
    rail TEXT PRIMARY KEY,
    until_seconds INTEGER NOT NULL
) STRICT, WITHOUT ROWID;

-- A wallet's authorization, from just before it is first sent to be settled.
CREATE TABLE settlements (
    id INTEGER PRIMARY KEY,
    at_ms INTEGER NOT NULL,
    payer TEXT NOT NULL,
    protocol TEXT NOT NULL,
    network TEXT NOT NULL,
    amount INTEGER NOT NULL,
    digest BLOB NOT NULL,
    idempotency_key BLOB,
    -- Whose purchase it is, and that buyer's label if the wallet came with no key.
    key BLOB NOT NULL,
    label TEXT,
    -- NULL when it buys credit.
    product INTEGER,
    duration_ms INTEGER NOT NULL,
    state TEXT NOT NULL CHECK (state IN ('pending', 'settled', 'rejected')),
    -- What settling needs. NULL once nothing can come of the authorization any more.
    instruction TEXT,
    -- Why it is pending or was rejected.
    reason TEXT,
    payer_at_fault INTEGER NOT NULL DEFAULT 0,
    ended_at_ms INTEGER,
    transaction_hash TEXT,
    call INTEGER,
    delivered INTEGER NOT NULL DEFAULT 0
) STRICT;

CREATE INDEX settlements_open ON settlements (id) WHERE instruction IS NOT NULL;
CREATE INDEX settlements_undelivered ON settlements (payer, digest) WHERE NOT delivered;
CREATE INDEX settlements_by_key ON settlements (idempotency_key) WHERE idempotency_key IS NOT NULL;

-- Every authorization that leads to a settlement: the one that is settled, and any later ones for the
-- same request, which never are.
CREATE TABLE authorizations (
    payer TEXT NOT NULL,
    nonce BLOB NOT NULL,
    -- A keyed hash of its quote id.
    quote BLOB NOT NULL,
    settlement INTEGER NOT NULL,
    PRIMARY KEY (payer, nonce)
) STRICT, WITHOUT ROWID;

CREATE TABLE settlement_results (
    settlement INTEGER PRIMARY KEY,
    payer TEXT NOT NULL,
    bytes INTEGER NOT NULL,
    -- NULL until the settlement has ended.
    expires_at_ms INTEGER,
    result TEXT NOT NULL
) STRICT;

CREATE INDEX settlement_results_by_payer ON settlement_results (payer, bytes);
CREATE INDEX settlement_results_by_expiry ON settlement_results (expires_at_ms);

-- The two tables below follow from the ones above, and change in the same transaction.
CREATE TABLE balances (
    buyer INTEGER PRIMARY KEY,
    credit INTEGER NOT NULL,
    gift INTEGER NOT NULL,
    debt INTEGER NOT NULL,
    last_call INTEGER
) STRICT;

-- Quarter hours since 1970, which fit every time zone's midnight; -1 is all time.
-- Product 0 takes what belongs to no product. The last five columns are counts, not money.
CREATE TABLE rollups (
    quarter INTEGER NOT NULL,
    product INTEGER NOT NULL,
    paid_calls INTEGER NOT NULL,
    charged INTEGER NOT NULL,
    earned INTEGER NOT NULL,
    received INTEGER NOT NULL,
    free_calls INTEGER NOT NULL,
    failed_calls INTEGER NOT NULL,
    offers INTEGER NOT NULL,
    links_opened INTEGER NOT NULL,
    payments INTEGER NOT NULL,
    PRIMARY KEY (quarter, product)
) STRICT, WITHOUT ROWID;

-- Charged calls that a retry gets free. With an idempotency key, every repeat gets the result.
-- Without one, a single retry does; and without a result, that retry runs again.
CREATE TABLE retries (
    call INTEGER PRIMARY KEY,
    buyer INTEGER NOT NULL,
    digest BLOB NOT NULL,
    idempotency_key BLOB,
    expires_at_ms INTEGER NOT NULL,
    result TEXT
) STRICT;

CREATE INDEX retries_by_key ON retries (buyer, idempotency_key) WHERE idempotency_key IS NOT NULL;
CREATE INDEX retries_by_expiry ON retries (expires_at_ms);

-- One row, present while the ledger is open. Found at start, it means a crash soon after this time.
CREATE TABLE heartbeat (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    at_ms INTEGER NOT NULL
) STRICT;
