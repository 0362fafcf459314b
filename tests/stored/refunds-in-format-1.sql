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
INSERT INTO buyers VALUES(1,'b_dda8f8e1287db9d3','Ada',1798891200405,0,0,NULL,NULL,NULL,NULL);
INSERT INTO buyers VALUES(2,'b_3dcd37e157a1084a','Bo',1798891200428,0,0,NULL,NULL,NULL,NULL);
INSERT INTO buyers VALUES(3,'b_d98563a792cafa69','Cy',1798891200444,0,0,NULL,NULL,NULL,NULL);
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
INSERT INTO keys VALUES(1,X'dda8f8e1287db9d37eb7c8371cf1bac8',1,1,'',0);
INSERT INTO keys VALUES(2,X'3dcd37e157a1084a9d73ca7736f6b987',2,1,'',0);
INSERT INTO keys VALUES(3,X'd98563a792cafa69704e9e35181cae10',3,1,'',0);
CREATE TABLE products (
    id INTEGER PRIMARY KEY,
    server_id TEXT NOT NULL,
    server_name TEXT NOT NULL,
    kind TEXT NOT NULL,
    name TEXT NOT NULL,
    UNIQUE (server_id, kind, name)
) STRICT;
INSERT INTO products VALUES(1,'0c4606d7b88cf','shop','tool','echo');
INSERT INTO products VALUES(2,'0c4606d7b88cf','shop','tool','search');
INSERT INTO products VALUES(3,'0c4606d7b88cf','shop','tool','unique');
CREATE TABLE reasons (
    id INTEGER PRIMARY KEY,
    text TEXT NOT NULL UNIQUE
) STRICT;
INSERT INTO reasons VALUES(1,'Base price: $0.25.');
INSERT INTO reasons VALUES(2,'Base price: $0.15.');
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
INSERT INTO calls VALUES(1,1798891200499,1,1,250000,250000,0,0,1,NULL,0,X'0911be2904f7350c747b37ba74e44d78',NULL,NULL,NULL);
INSERT INTO calls VALUES(2,1798891200506,2,1,250000,250000,0,0,1,NULL,0,X'0911be2904f7350c747b37ba74e44d78',NULL,NULL,NULL);
INSERT INTO calls VALUES(3,1798891200517,2,2,150000,150000,0,0,2,NULL,5,X'c1b269218d9e6c12a3c70fe412df6d0e',NULL,NULL,2);
INSERT INTO calls VALUES(4,1798891200522,3,1,250000,250000,0,0,1,NULL,0,X'0911be2904f7350c747b37ba74e44d78',NULL,NULL,NULL);
INSERT INTO calls VALUES(5,1798891200528,3,2,150000,150000,0,0,2,NULL,0,X'c1b269218d9e6c12a3c70fe412df6d0e',NULL,NULL,4);
INSERT INTO calls VALUES(6,1798977600562,1,2,150000,50000,100000,0,2,NULL,0,X'c1b269218d9e6c12a3c70fe412df6d0e',NULL,NULL,1);
INSERT INTO calls VALUES(7,1798977600601,1,1,250000,250000,0,0,1,NULL,0,X'0911be2904f7350c747b37ba74e44d78',NULL,NULL,6);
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
INSERT INTO entries VALUES(1,1798891200470,1,1,2,5000000,NULL,1);
INSERT INTO entries VALUES(2,1798891200482,2,1,2,5000000,NULL,2);
INSERT INTO entries VALUES(3,1798891200493,3,1,2,5000000,NULL,3);
INSERT INTO entries VALUES(4,1798891200499,1,2,3,250000,1,NULL);
INSERT INTO entries VALUES(5,1798891200506,2,2,3,250000,2,NULL);
INSERT INTO entries VALUES(6,1798891200517,2,2,3,150000,3,NULL);
INSERT INTO entries VALUES(7,1798891200522,3,2,3,250000,4,NULL);
INSERT INTO entries VALUES(8,1798891200528,3,2,3,150000,5,NULL);
INSERT INTO entries VALUES(9,1798977600545,1,4,5,100000,NULL,NULL);
INSERT INTO entries VALUES(10,1798977600562,1,5,6,100000,6,NULL);
INSERT INTO entries VALUES(11,1798977600562,1,2,3,50000,6,NULL);
INSERT INTO entries VALUES(12,1798977600592,1,3,2,250000,NULL,NULL);
INSERT INTO entries VALUES(13,1798977600601,1,2,3,250000,7,NULL);
INSERT INTO entries VALUES(14,1798977600636,1,3,2,50000,NULL,NULL);
INSERT INTO entries VALUES(15,1798977600636,1,6,5,100000,NULL,NULL);
INSERT INTO entries VALUES(16,1798977600652,2,2,1,4600000,NULL,2);
INSERT INTO entries VALUES(17,1798977600652,2,3,1,400000,NULL,2);
INSERT INTO entries VALUES(18,1798977600652,2,7,8,400000,NULL,2);
INSERT INTO entries VALUES(19,1798977600668,2,4,5,1000000,NULL,NULL);
INSERT INTO entries VALUES(20,1798977600678,3,2,1,4600000,NULL,3);
INSERT INTO entries VALUES(21,1798977600678,3,3,1,400000,NULL,3);
INSERT INTO entries VALUES(22,1798977600678,3,7,8,400000,NULL,3);
INSERT INTO entries VALUES(23,1798977600694,3,3,2,250000,NULL,NULL);
INSERT INTO entries VALUES(24,1798977600694,3,2,3,250000,NULL,NULL);
INSERT INTO entries VALUES(25,1798977600694,3,8,7,250000,NULL,NULL);
INSERT INTO entries VALUES(26,1798977600710,3,1,2,5000000,NULL,4);
INSERT INTO entries VALUES(27,1798977600710,3,2,3,150000,NULL,4);
INSERT INTO entries VALUES(28,1798977600710,3,8,7,150000,NULL,4);
CREATE TABLE returned_calls (
    call INTEGER PRIMARY KEY,
    at_ms INTEGER NOT NULL
) STRICT;
INSERT INTO returned_calls VALUES(1,1798977600592);
INSERT INTO returned_calls VALUES(4,1798977600694);
INSERT INTO returned_calls VALUES(6,1798977600636);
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
INSERT INTO payments VALUES(1,1798891200470,'custom','7a3e88c9-9094-441a-b1e8-e53423efccb5','7a3e88c9-9094-441a-b1e8-e53423efccb5',X'f879ec171f4303c3e7742838c4e29e2a',1,5000000,5000000,'USD',5000000,0,NULL,NULL,0,0);
INSERT INTO payments VALUES(2,1798891200482,'custom','65cb35b6-caf7-4652-b3a1-b3fd22cf9bb3','65cb35b6-caf7-4652-b3a1-b3fd22cf9bb3',X'ab6d740f2d503b9590ec055f510ca49b',2,5000000,5000000,'USD',5000000,5000000,NULL,NULL,0,0);
INSERT INTO payments VALUES(3,1798891200493,'custom','62e5e368-ac5b-40b2-9f20-fc09b060b817','62e5e368-ac5b-40b2-9f20-fc09b060b817',X'f5310ddd3139a5d5a07e7c7732994bf3',3,5000000,5000000,'USD',5000000,5000000,NULL,NULL,0,0);
INSERT INTO payments VALUES(4,1798977600710,'custom','d19eeee0-54a5-458d-afc6-841d95a7c45f','d19eeee0-54a5-458d-afc6-841d95a7c45f',X'fa7c65fdaf97614043a8e045269f409c',3,5000000,5000000,'USD',5000000,0,NULL,NULL,0,0);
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
INSERT INTO refunds VALUES('custom','62e5e368-ac5b-40b2-9f20-fc09b060b817','88fb42a9-943c-4bae-a01d-2efaf01d267d',1798977600678,5000000,'USD',0,1,0,0);
INSERT INTO refunds VALUES('custom','65cb35b6-caf7-4652-b3a1-b3fd22cf9bb3','11d37c9f-0acb-4446-9336-94adf198dadb',1798977600652,5000000,'USD',0,1,0,0);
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
INSERT INTO new_balances VALUES(1,1,0,0,0,0,0,NULL,0,NULL);
INSERT INTO new_balances VALUES(2,2,0,0,0,0,0,NULL,0,NULL);
INSERT INTO new_balances VALUES(3,3,0,0,0,0,0,NULL,0,NULL);
INSERT INTO new_balances VALUES(4,1,5000000,0,0,0,0,NULL,0,NULL);
INSERT INTO new_balances VALUES(5,2,5000000,0,0,0,0,NULL,0,NULL);
INSERT INTO new_balances VALUES(6,3,5000000,0,0,0,0,NULL,0,NULL);
INSERT INTO new_balances VALUES(7,1,4750000,0,0,1,250000,1798891200499,250000,1);
INSERT INTO new_balances VALUES(8,2,4750000,0,0,1,250000,1798891200506,250000,2);
INSERT INTO new_balances VALUES(9,2,4600000,0,0,2,400000,1798891200517,400000,3);
INSERT INTO new_balances VALUES(10,3,4750000,0,0,1,250000,1798891200522,250000,4);
INSERT INTO new_balances VALUES(11,3,4600000,0,0,2,400000,1798891200528,400000,5);
INSERT INTO new_balances VALUES(12,1,4750000,100000,0,1,250000,1798891200499,250000,1);
INSERT INTO new_balances VALUES(13,1,4700000,0,0,2,400000,1798977600562,150000,6);
INSERT INTO new_balances VALUES(14,1,4950000,0,0,2,400000,1798977600562,150000,6);
INSERT INTO new_balances VALUES(15,1,4700000,0,0,3,650000,1798977600601,400000,7);
INSERT INTO new_balances VALUES(16,1,4750000,100000,0,3,650000,1798977600601,400000,7);
INSERT INTO new_balances VALUES(17,2,0,0,-400000,2,400000,1798891200517,400000,3);
INSERT INTO new_balances VALUES(18,2,0,1000000,-400000,2,400000,1798891200517,400000,3);
INSERT INTO new_balances VALUES(19,3,0,0,-400000,2,400000,1798891200528,400000,5);
INSERT INTO new_balances VALUES(20,3,0,0,-150000,2,400000,1798891200528,400000,5);
INSERT INTO new_balances VALUES(21,3,4850000,0,0,2,400000,1798891200528,400000,5);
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
INSERT INTO rollups VALUES(1,1998768,-1,1,5,5,1050000,1050000,15000000,0,0,0,0,3,3,3,5,5,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES(1,1998768,0,NULL,NULL,0,0,0,15000000,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES(1,1998768,1,1,4,3,750000,750000,0,0,0,0,0,0,0,0,0,3,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES(1,1998768,2,3,5,2,300000,300000,0,0,0,0,0,0,0,0,5,2,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES(1,1998768,3,NULL,NULL,0,0,0,0,0,0,0,0,3,3,3,0,0,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES(1,1998864,-1,6,7,2,400000,-650000,-5000000,0,0,0,0,1,1,1,0,2,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES(1,1998864,0,NULL,NULL,0,0,-950000,-5000000,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES(1,1998864,1,7,7,1,250000,250000,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES(1,1998864,2,6,6,1,150000,50000,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES(1,1998864,3,NULL,NULL,0,0,0,0,0,0,0,0,1,1,1,0,0,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES(96,20820,-1,1,5,5,1050000,1050000,15000000,0,0,0,0,3,3,3,5,5,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES(96,20820,0,NULL,NULL,0,0,0,15000000,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES(96,20820,1,1,4,3,750000,750000,0,0,0,0,0,0,0,0,0,3,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES(96,20820,2,3,5,2,300000,300000,0,0,0,0,0,0,0,0,5,2,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES(96,20820,3,NULL,NULL,0,0,0,0,0,0,0,0,3,3,3,0,0,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES(96,20821,-1,6,7,2,400000,-650000,-5000000,0,0,0,0,1,1,1,0,2,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES(96,20821,0,NULL,NULL,0,0,-950000,-5000000,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES(96,20821,1,7,7,1,250000,250000,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES(96,20821,2,6,6,1,150000,50000,0,0,0,0,0,0,0,0,0,1,0,0,0,0,0,0,0);
INSERT INTO rollups VALUES(96,20821,3,NULL,NULL,0,0,0,0,0,0,0,0,1,1,1,0,0,0,0,0,0,0,0,0);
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
INSERT INTO demand VALUES(1,1998768,-6773430234722974318,1,0,0,0,3,750000);
INSERT INTO demand VALUES(1,1998864,-6773430234722974318,1,0,0,0,1,250000);
INSERT INTO demand VALUES(2,1998768,-6773430234722974318,1,0,0,0,2,300000);
INSERT INTO demand VALUES(2,1998864,-6773430234722974318,1,0,0,0,1,150000);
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
