PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
CREATE TABLE _sqlx_migrations (
    version BIGINT PRIMARY KEY,
    description TEXT NOT NULL,
    installed_on TIMESTAMP NOT NULL DEFAULT CURRENT_TIMESTAMP,
    success BOOLEAN NOT NULL,
    checksum BLOB NOT NULL,
    execution_time BIGINT NOT NULL
);
INSERT INTO _sqlx_migrations VALUES(1,'format 1','2027-01-02 12:07:10',1,X'85989e2952c5e44d436931a5eedc80125e1402b44d42d09e528b0ba6252eab624ee41d9979368c7cca1e7065ef00cc95',2241711);
INSERT INTO _sqlx_migrations VALUES(2,'format 2','2027-01-02 12:07:10',1,X'e31abb25f29f55c600c369931e8fceb4f77e9a8a75fc6abe5fd5fc19f1d8b8ca1cf53218de549492e3f452b6000ab2e1',1088564);
INSERT INTO _sqlx_migrations VALUES(3,'format 3','2027-01-02 12:07:10',1,X'7b4d13c449dbe5608119a2f702bc0faeff80c215430c898f841ca2b92f38202acf6efa2ad891807a191da27e13dde5c1',4852016);
INSERT INTO _sqlx_migrations VALUES(4,'format 4','2027-01-02 12:07:10',1,X'af82ccdcffb3274520496a549216c97bf1960050644ba4509a548ffb0455dee96219b3541bb6fa5e73e7162ed88285f5',2820046);
INSERT INTO _sqlx_migrations VALUES(5,'format 5','2027-01-02 12:07:10',1,X'98ea2e69e366b8717d0fcbf3b56b3271c8aa3674659588ec37d82258a5ff9c039846dab5563f111173275ce12ec9fe70',364654);
INSERT INTO _sqlx_migrations VALUES(6,'format 6','2027-01-02 12:07:10',1,X'1e67c436029325519fe0bdae65e02394e61dc1781db4dda4534c89057d2f4487d33e23638e701848c862988480784eb9',5206292);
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
INSERT INTO buyers VALUES(1,'b_0a72e370fd7f9da9','live partner',1798891630771,0,0,NULL,NULL,NULL,NULL);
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
INSERT INTO keys VALUES(1,X'0a72e370fd7f9da961de3b18fe20e68b',1,1,'',0);
CREATE TABLE products (
    id INTEGER PRIMARY KEY,
    server_id TEXT NOT NULL,
    server_name TEXT NOT NULL,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    UNIQUE (server_id, kind, name)
) STRICT;
CREATE TABLE reasons (
    id INTEGER PRIMARY KEY,
    text TEXT NOT NULL UNIQUE
) STRICT;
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
, CONSTRAINT charge_covers_its_parts
CHECK (earned >= 0 AND gifted >= 0 AND earned + gifted <= charged), CONSTRAINT retry_is_free CHECK (retry_of IS NULL OR charged = 0)) STRICT;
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
INSERT INTO entries VALUES(1,1798891630771,1,4,5,3000000,NULL,NULL);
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
, CONSTRAINT refunds_are_within_credit CHECK (refunded BETWEEN 0 AND coalesce(credited, 0))) STRICT;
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
    fee INTEGER NOT NULL, allows_refund INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (rail, charge_id, provider_id)
) STRICT, WITHOUT ROWID;
CREATE TABLE checkouts (
    nonce BLOB PRIMARY KEY,
    key BLOB NOT NULL,
    session TEXT NOT NULL,
    at_ms INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
CREATE TABLE catch_ups (
    rail TEXT PRIMARY KEY,
    until_seconds INTEGER NOT NULL
) STRICT, WITHOUT ROWID;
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
, CONSTRAINT settled_is_final CHECK (state != 'settled' OR instruction IS NULL)) STRICT;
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
, CONSTRAINT only_debt_is_negative CHECK (credit >= 0 AND gift >= 0 AND debt <= 0)) STRICT;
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
, CONSTRAINT only_debt_is_negative CHECK (credit >= 0 AND gift >= 0 AND debt <= 0)) STRICT;
INSERT INTO new_balances VALUES(1,1,0,3000000,0,0,0,NULL,0,NULL);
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
    slower INTEGER NOT NULL DEFAULT 0, refunded INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (span, period, product)
) STRICT, WITHOUT ROWID;
INSERT INTO rollups VALUES(1,1998768,-1,NULL,NULL,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES(1,1998768,0,NULL,NULL,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES(96,20820,-1,NULL,NULL,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES(96,20820,0,NULL,NULL,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0);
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
CREATE TABLE quotas (
    day INTEGER NOT NULL,
    subject BLOB NOT NULL,
    used INTEGER NOT NULL,
    PRIMARY KEY (day, subject)
) STRICT, WITHOUT ROWID;
CREATE TABLE retries (
    call INTEGER PRIMARY KEY,
    buyer INTEGER NOT NULL,
    digest BLOB NOT NULL,
    idempotency_key BLOB,
    expires_at_ms INTEGER NOT NULL,
    result TEXT
) STRICT;
CREATE TABLE heartbeat (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    at_ms INTEGER NOT NULL
) STRICT;
CREATE TABLE sign_ins (
    id BLOB PRIMARY KEY,
    key BLOB NOT NULL,
    expires_at_ms INTEGER NOT NULL
) STRICT;
CREATE TABLE refund_attempts (
    -- Names the owner's request. Requests that repeat one attempt have a row each, with the same name.
    token TEXT PRIMARY KEY,
    payment INTEGER NOT NULL,
    amount INTEGER NOT NULL,
    -- The provider's idempotency key.
    name TEXT NOT NULL,
    is_made INTEGER NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;
CREATE TABLE adjustments (
    id INTEGER PRIMARY KEY,
    at_ms INTEGER NOT NULL,
    -- adjustments.rs names the kinds.
    kind INTEGER NOT NULL,
    buyer INTEGER NOT NULL,
    -- The refunded call and its product, or else NULL and 0.
    call INTEGER UNIQUE,
    product INTEGER NOT NULL,
    -- The charge that was given back, gifted credit included.
    refunded INTEGER NOT NULL,
    earned INTEGER NOT NULL,
    -- The ledger's last call at the time, which places it among the calls.
    after_call INTEGER NOT NULL
) STRICT;
CREATE TABLE replacements (
    id INTEGER PRIMARY KEY,
    key BLOB NOT NULL UNIQUE,
    replaced BLOB NOT NULL,
    line BLOB NOT NULL,
    at_ms INTEGER NOT NULL
) STRICT;
CREATE TABLE restores (
    at_ms INTEGER PRIMARY KEY
) STRICT;
CREATE INDEX entries_of_rails ON entries (at_ms) WHERE debit = 1 OR credit = 1;
CREATE TRIGGER entries_stay BEFORE UPDATE ON entries BEGIN SELECT RAISE(ABORT, 'entries are append-only'); END;
CREATE TRIGGER entries_last BEFORE DELETE ON entries BEGIN SELECT RAISE(ABORT, 'entries are append-only'); END;
CREATE TRIGGER calls_stay BEFORE UPDATE ON calls BEGIN SELECT RAISE(ABORT, 'calls are append-only'); END;
CREATE TRIGGER calls_last BEFORE DELETE ON calls BEGIN SELECT RAISE(ABORT, 'calls are append-only'); END;
CREATE INDEX payments_by_charge ON payments (rail, charge_id);
CREATE INDEX payments_by_checkout ON payments (checkout) WHERE checkout IS NOT NULL;
CREATE INDEX payments_by_buyer ON payments (buyer);
CREATE INDEX payments_by_time ON payments (at_ms, fee);
CREATE INDEX payments_held ON payments (id) WHERE credited IS NULL;
CREATE INDEX settlements_open ON settlements (id) WHERE instruction IS NOT NULL;
CREATE INDEX settlements_undelivered ON settlements (payer, digest) WHERE NOT delivered;
CREATE INDEX settlements_by_key ON settlements (idempotency_key) WHERE idempotency_key IS NOT NULL;
CREATE INDEX settlement_results_by_payer ON settlement_results (payer, bytes);
CREATE INDEX settlement_results_by_expiry ON settlement_results (expires_at_ms);
CREATE VIEW newest_balances AS
SELECT buyer, credit, gift, debt, paid_calls, spent, last_paid_ms, spent_that_day, last_call
FROM new_balances WHERE id IN (SELECT max(id) FROM new_balances GROUP BY buyer);
CREATE VIEW current_balances AS
SELECT * FROM newest_balances UNION ALL SELECT * FROM balances WHERE buyer NOT IN (SELECT buyer FROM new_balances);
CREATE INDEX retries_by_key ON retries (buyer, idempotency_key) WHERE idempotency_key IS NOT NULL;
CREATE INDEX retries_by_expiry ON retries (expires_at_ms);
CREATE INDEX sign_ins_by_key ON sign_ins (key);
CREATE INDEX sign_ins_by_expiry ON sign_ins (expires_at_ms);
CREATE INDEX adjustments_by_time ON adjustments (at_ms);
CREATE INDEX adjustments_by_buyer ON adjustments (buyer);
CREATE TRIGGER adjustments_stay BEFORE UPDATE ON adjustments
BEGIN SELECT RAISE(ABORT, 'adjustments are append-only'); END;
CREATE TRIGGER adjustments_last BEFORE DELETE ON adjustments
BEGIN SELECT RAISE(ABORT, 'adjustments are append-only'); END;
CREATE INDEX replacements_by_line ON replacements (line);
CREATE UNIQUE INDEX calls_by_settlement ON calls (settlement) WHERE settlement IS NOT NULL;
COMMIT;
PRAGMA user_version = 6;
