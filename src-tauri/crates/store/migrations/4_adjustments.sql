-- Every change to what was earned that is not a sale. With `calls`, they add up to Earned.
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

CREATE INDEX adjustments_by_time ON adjustments (at_ms);
CREATE INDEX adjustments_by_buyer ON adjustments (buyer);

CREATE TRIGGER adjustments_stay BEFORE UPDATE ON adjustments
BEGIN SELECT RAISE(ABORT, 'adjustments are append-only'); END;
CREATE TRIGGER adjustments_last BEFORE DELETE ON adjustments
BEGIN SELECT RAISE(ABORT, 'adjustments are append-only'); END;

ALTER TABLE rollups ADD COLUMN refunded INTEGER NOT NULL DEFAULT 0;

-- The rest brings what is on file up to date. Accounts: 1 rails, 2 credit, 3 earned, 5 gift, 6 gifts spent,
-- 7 debt, 8 unpaid. Kinds: 1 a call's refund, 2 a payment's refund, 3 repaid debt.

CREATE TABLE old_entries AS
SELECT id, at_ms, buyer, debit, credit, amount FROM entries WHERE call IS NULL AND (debit IN (3, 6) OR credit = 3);
CREATE INDEX old_entries_by_buyer ON old_entries (buyer, at_ms);

-- A refund's entries do not name its call, but they have its buyer and its time.
INSERT INTO adjustments (at_ms, kind, buyer, call, product, refunded, earned, after_call)
SELECT at_ms, kind, buyer, call, product, refunded, earned,
       coalesce((SELECT call FROM entries WHERE id < entry AND call IS NOT NULL ORDER BY id DESC LIMIT 1), 0)
FROM (SELECT returned_calls.at_ms, 1 AS kind, buyer, call, product, charged AS refunded, gifted - charged AS earned,
             (SELECT min(id) FROM old_entries
              WHERE buyer = calls.buyer AND at_ms = returned_calls.at_ms AND credit IN (2, 5)) AS entry
      FROM returned_calls CROSS JOIN calls ON calls.id = call
      UNION ALL
      SELECT at_ms, 2, buyer, NULL, 0, 0, -amount, id FROM old_entries WHERE debit = 3 AND credit = 1
      UNION ALL
      SELECT at_ms, 3, buyer, NULL, 0, 0, amount, id FROM old_entries WHERE credit = 3)
ORDER BY entry, call;

DROP TABLE old_entries;
DROP TABLE returned_calls;

-- A call's refund moves from product 0 to its own.
WITH spans (span) AS (VALUES (1), (96)),
     changes (at_ms, product, earned, refunded) AS (
         SELECT at_ms, product, earned, refunded FROM adjustments WHERE kind = 1
         UNION ALL SELECT at_ms, 0, -earned, 0 FROM adjustments WHERE kind = 1
         UNION ALL SELECT at_ms, -1, 0, refunded FROM adjustments WHERE kind = 1)
INSERT INTO rollups (span, period, product, earned, refunded, paid_calls, charged, received, cost, free_cost)
SELECT span, at_ms / 900000 / span, product, earned, refunded, 0, 0, 0, 0, 0 FROM spans, changes WHERE true
ON CONFLICT DO UPDATE SET earned = earned + excluded.earned, refunded = refunded + excluded.refunded;

REPLACE INTO balances SELECT * FROM newest_balances;
DELETE FROM new_balances;

-- A refunded call no longer counts as spent, in all or on its own day.
UPDATE balances
SET spent = spent - (SELECT sum(refunded) FROM adjustments WHERE buyer = balances.buyer),
    spent_that_day = max(0, spent_that_day - (
        SELECT coalesce(sum(refunded), 0) FROM adjustments CROSS JOIN calls ON calls.id = call
        WHERE adjustments.buyer = balances.buyer AND calls.at_ms / 86400000 = last_paid_ms / 86400000))
WHERE buyer IN (SELECT buyer FROM adjustments WHERE kind = 1);

-- Gifted credit cancels debt. The entries take the last one's time, so that every copy of a ledger gets the same.
WITH transfers (debit, credit) AS (VALUES (5, 6), (8, 7))
INSERT INTO entries (at_ms, buyer, debit, credit, amount)
SELECT (SELECT at_ms FROM entries ORDER BY id DESC LIMIT 1), buyer, debit, transfers.credit, min(gift, -debt)
FROM balances, transfers WHERE gift > 0 AND debt < 0 ORDER BY buyer, debit;

UPDATE balances SET gift = gift - min(gift, -debt), debt = debt + min(gift, -debt) WHERE gift > 0 AND debt < 0;
