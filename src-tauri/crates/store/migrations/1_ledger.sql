-- Amounts are millionths of a US dollar. Times are Unix milliseconds.

CREATE TABLE buyers (
    id INTEGER PRIMARY KEY,
    public_id TEXT NOT NULL,
    label TEXT,
    created_at_ms INTEGER NOT NULL,
    blocked INTEGER NOT NULL DEFAULT 0,
    discount_percent INTEGER NOT NULL DEFAULT 0,
    daily_cap INTEGER,
    -- NULL where the default limit applies.
    free_per_minute INTEGER,
    failed_per_minute INTEGER,
    at_once INTEGER
) STRICT;

CREATE TABLE keys (
    id INTEGER PRIMARY KEY,
    hash BLOB NOT NULL UNIQUE,
    buyer INTEGER NOT NULL,
    -- keys.rs names the origins.
    origin INTEGER NOT NULL,
    -- The ids of the only servers it may call, separated by spaces; empty for no limit.
    servers TEXT NOT NULL,
    revoked INTEGER NOT NULL DEFAULT 0
) STRICT;

-- What was sold. A row outlives its server.
CREATE TABLE products (
    id INTEGER PRIMARY KEY,
    server_id TEXT NOT NULL,
    server_name TEXT NOT NULL,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    UNIQUE (server_id, kind, name)
) STRICT;

-- Why a price applied, in words. They come from the owner's rules, never from a call.
CREATE TABLE reasons (
    id INTEGER PRIMARY KEY,
    text TEXT NOT NULL UNIQUE
) STRICT;

-- Calls that were charged, and retries that an earlier charge covered.
CREATE TABLE calls (
    id INTEGER PRIMARY KEY,
    at_ms INTEGER NOT NULL,
    buyer INTEGER NOT NULL,
    product INTEGER NOT NULL,
    charged INTEGER NOT NULL,
    earned INTEGER NOT NULL,
    gifted INTEGER NOT NULL,
    -- What it cost the owner.
    cost INTEGER NOT NULL,
    reason INTEGER NOT NULL,
    -- For a price per unit.
    units INTEGER,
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

-- Account 1 is the rails, so a call that credit pays for adds nothing here.
CREATE INDEX entries_of_rails ON entries (at_ms) WHERE debit = 1 OR credit = 1;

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
CREATE INDEX payments_by_time ON payments (at_ms, fee);
CREATE INDEX payments_held ON payments (id) WHERE credited IS NULL;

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
    -- These three go to its call.
    price_reason TEXT NOT NULL,
    units INTEGER,
    cost INTEGER NOT NULL,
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

-- Balances and rollups follow from the ones above, and change in the same transaction.
CREATE TABLE balances (
    buyer INTEGER PRIMARY KEY,
    credit INTEGER NOT NULL,
    gift INTEGER NOT NULL,
    debt INTEGER NOT NULL,
    paid_calls INTEGER NOT NULL,
    spent INTEGER NOT NULL,
    last_paid_ms INTEGER,
    -- On the UTC day of last_paid_ms.
    spent_that_day INTEGER NOT NULL,
    last_call INTEGER
) STRICT;

-- A sale adds its buyer's row here, where those of all buyers share a page. They move to `balances` in bulk.
CREATE TABLE new_balances (
    id INTEGER PRIMARY KEY,
    buyer INTEGER NOT NULL,
    credit INTEGER NOT NULL,
    gift INTEGER NOT NULL,
    debt INTEGER NOT NULL,
    paid_calls INTEGER NOT NULL,
    spent INTEGER NOT NULL,
    last_paid_ms INTEGER,
    spent_that_day INTEGER NOT NULL,
    last_call INTEGER
) STRICT;

CREATE VIEW newest_balances AS
SELECT buyer, credit, gift, debt, paid_calls, spent, last_paid_ms, spent_that_day, last_call
FROM new_balances WHERE id IN (SELECT max(id) FROM new_balances GROUP BY buyer);

CREATE VIEW current_balances AS
SELECT * FROM newest_balances UNION ALL SELECT * FROM balances WHERE buyer NOT IN (SELECT buyer FROM new_balances);

-- Periods since 1970, each `span` quarter hours long: 1, which fits every time zone's midnight, or 96.
-- Product 0 takes what belongs to no product, and -1 is the sum of all.
CREATE TABLE rollups (
    span INTEGER NOT NULL,
    period INTEGER NOT NULL,
    product INTEGER NOT NULL,
    first_call INTEGER,
    last_call INTEGER,
    paid_calls INTEGER NOT NULL,
    charged INTEGER NOT NULL,
    earned INTEGER NOT NULL,
    received INTEGER NOT NULL,
    cost INTEGER NOT NULL,
    -- From here on they count what has no row of its own.
    free_cost INTEGER NOT NULL,
    free_calls INTEGER NOT NULL DEFAULT 0,
    failed_calls INTEGER NOT NULL DEFAULT 0,
    offers INTEGER NOT NULL DEFAULT 0,
    links_opened INTEGER NOT NULL DEFAULT 0,
    payments INTEGER NOT NULL DEFAULT 0,
    duration_ms INTEGER NOT NULL DEFAULT 0,
    within_10ms INTEGER NOT NULL DEFAULT 0,
    within_30ms INTEGER NOT NULL DEFAULT 0,
    within_100ms INTEGER NOT NULL DEFAULT 0,
    within_300ms INTEGER NOT NULL DEFAULT 0,
    within_1s INTEGER NOT NULL DEFAULT 0,
    within_3s INTEGER NOT NULL DEFAULT 0,
    within_10s INTEGER NOT NULL DEFAULT 0,
    slower INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (span, period, product)
) STRICT, WITHOUT ROWID;

-- How the last eight days' answered calls were priced, for trying another price. counts.rs has the columns.
CREATE TABLE demand (
    product INTEGER NOT NULL,
    quarter INTEGER NOT NULL,
    shape INTEGER NOT NULL,
    lines INTEGER NOT NULL,
    -- -1 for none.
    units INTEGER NOT NULL,
    discount_percent INTEGER NOT NULL,
    is_allowance INTEGER NOT NULL,
    calls INTEGER NOT NULL,
    charged INTEGER NOT NULL,
    PRIMARY KEY (product, quarter, shape, lines, units, discount_percent, is_allowance)
) STRICT, WITHOUT ROWID;

-- What has been used free on a UTC day. The subject is a keyed hash of whose quota it is.
CREATE TABLE quotas (
    day INTEGER NOT NULL,
    subject BLOB NOT NULL,
    used INTEGER NOT NULL,
    PRIMARY KEY (day, subject)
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
