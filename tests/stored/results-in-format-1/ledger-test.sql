PRAGMA foreign_keys=OFF;
BEGIN TRANSACTION;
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
INSERT INTO buyers VALUES(1,'b_3f410ede4a1c9dde','buyer',1798895325351,0,0,NULL,NULL,NULL,NULL);
INSERT INTO buyers VALUES(2,'b_2d75ef871ba416d0',NULL,1798895325408,0,0,NULL,NULL,NULL,NULL);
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
INSERT INTO keys VALUES(1,X'3f410ede4a1c9dde561774f4eeda41e6',1,1,'',0);
INSERT INTO keys VALUES(2,X'2d75ef871ba416d0019543491f771fc2',2,0,'',0);
CREATE TABLE products (
    id INTEGER PRIMARY KEY,
    server_id TEXT NOT NULL,
    server_name TEXT NOT NULL,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    UNIQUE (server_id, kind, name)
) STRICT;
INSERT INTO products VALUES(1,'28b674fb95a3b','shop','tool','plain');
INSERT INTO products VALUES(2,'28b674fb95a3b','shop','tool','echo');
CREATE TABLE reasons (
    id INTEGER PRIMARY KEY,
    text TEXT NOT NULL UNIQUE
) STRICT;
INSERT INTO reasons VALUES(1,'Base price: $0.01.');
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
INSERT INTO calls VALUES(1,1798895325358,1,1,10000,0,10000,0,1,NULL,0,X'0e4edfca3a94e3955a1d853585ee878e',NULL,NULL,NULL);
INSERT INTO calls VALUES(2,1798895325408,2,1,10000,10000,0,0,1,NULL,0,X'0e4edfca3a94e3955a1d853585ee878e',NULL,1,NULL);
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
INSERT INTO entries VALUES(1,1798895325351,1,4,5,1000000,NULL,NULL);
INSERT INTO entries VALUES(2,1798895325358,1,5,6,10000,1,NULL);
INSERT INTO entries VALUES(3,1798895325408,2,1,3,10000,2,NULL);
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
CREATE TABLE refund_attempts (
    payment INTEGER NOT NULL,
    amount INTEGER NOT NULL,
    name TEXT NOT NULL,
    PRIMARY KEY (payment, amount)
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
) STRICT;
INSERT INTO settlements VALUES(1,1798895325397,'0xE78566Eb5B7446E1a5D0f07139c3B27147eeB06a','x402','eip155:84532',10000,X'0e4edfca3a94e3955a1d853585ee878e',X'af1cf6cd3dccd10c57a388a4344800a7',X'2d75ef871ba416d0019543491f771fc2',NULL,1,0,'Base price: $0.01.',NULL,0,'settled',NULL,NULL,0,1798895325408,'0x2a5696a6e303cd6cd784226e87e3bc3fe4d0bd8acc03e5c793fea04fdd7725c4',2,1);
CREATE TABLE authorizations (
    payer TEXT NOT NULL,
    nonce BLOB NOT NULL,
    -- A keyed hash of its quote id.
    quote BLOB NOT NULL,
    settlement INTEGER NOT NULL,
    PRIMARY KEY (payer, nonce)
) STRICT, WITHOUT ROWID;
INSERT INTO authorizations VALUES('0xE78566Eb5B7446E1a5D0f07139c3B27147eeB06a',X'90832326189ab8a545673498a21de093f30cb7f164c8ce00bab24f8cf2e99ac9',X'0008e9d9432e3d7d7853e94cbd4de716',1);
CREATE TABLE settlement_results (
    settlement INTEGER PRIMARY KEY,
    payer TEXT NOT NULL,
    bytes INTEGER NOT NULL,
    -- NULL until the settlement has ended.
    expires_at_ms INTEGER,
    result TEXT NOT NULL
) STRICT;
INSERT INTO settlement_results VALUES(1,'0xE78566Eb5B7446E1a5D0f07139c3B27147eeB06a',112,1798981725408,'{"content":[{"type":"text","text":"Error: 401 for https://api.example.com/?key=Zq81planted/Vw55\"key+Jx27 é"}]}');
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
INSERT INTO new_balances VALUES(1,1,0,1000000,0,0,0,NULL,0,NULL);
INSERT INTO new_balances VALUES(2,1,0,990000,0,1,10000,1798895325358,10000,1);
INSERT INTO new_balances VALUES(3,2,0,0,0,1,10000,1798895325408,10000,2);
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
INSERT INTO rollups VALUES(1,1998772,-1,1,2,2,20000,10000,10000,0,0,0,0,2,0,1,0,2,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES(1,1998772,0,NULL,NULL,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES(1,1998772,1,1,2,2,20000,10000,10000,0,0,0,0,1,0,1,0,2,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES(1,1998772,2,NULL,NULL,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES(96,20820,-1,1,2,2,20000,10000,10000,0,0,0,0,2,0,1,0,2,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES(96,20820,0,NULL,NULL,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES(96,20820,1,1,2,2,20000,10000,10000,0,0,0,0,1,0,1,0,2,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES(96,20820,2,NULL,NULL,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0,0,0,0,0);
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
INSERT INTO demand VALUES(1,1998772,-6773430234722974318,1,0,0,0,2,20000);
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
INSERT INTO retries VALUES(1,1,X'0e4edfca3a94e3955a1d853585ee878e',X'af1cf6cd3dccd10c57a388a4344800a7',1798981725358,'{"content":[{"type":"text","text":"Error: 401 for https://api.example.com/?key=Zq81planted/Vw55\"key+Jx27 é"}]}');
CREATE TABLE heartbeat (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    at_ms INTEGER NOT NULL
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
COMMIT;
PRAGMA user_version = 1;
