-- A payer's credit can move any number of times. lots.rs says what a lot is.

CREATE TABLE lots (
    id INTEGER PRIMARY KEY,
    payment INTEGER NOT NULL,
    buyer INTEGER NOT NULL,
    -- Spent or not, less what has moved on and what refunds have taken.
    kept INTEGER NOT NULL CHECK (kept >= 0),
    -- The kind of move that made it. NULL if its payment did.
    came_by INTEGER
) STRICT;

CREATE INDEX lots_by_payment ON lots (payment);
CREATE INDEX lots_by_buyer ON lots (buyer, id, kept);

-- What a payment's standing refunds and disputes have taken from its lots, in order. The last is given back first.
CREATE TABLE takings (
    id INTEGER PRIMARY KEY,
    payment INTEGER NOT NULL,
    lot INTEGER NOT NULL,
    amount INTEGER NOT NULL CHECK (amount > 0),
    was_spent INTEGER NOT NULL
) STRICT;

CREATE INDEX takings_by_payment ON takings (payment);

-- One row for each lot that a move took from.
CREATE TABLE moves (
    id INTEGER PRIMARY KEY,
    at_ms INTEGER NOT NULL,
    -- The same in all rows of one move, and in every copy of the ledger.
    name INTEGER NOT NULL,
    -- credit.rs names the kinds.
    kind INTEGER NOT NULL,
    -- How the ids of the payer's checkouts begin.
    payer BLOB NOT NULL,
    payment INTEGER NOT NULL,
    source INTEGER NOT NULL,
    target INTEGER NOT NULL,
    amount INTEGER NOT NULL CHECK (amount > 0),
    CONSTRAINT goes_elsewhere CHECK (source != target)
) STRICT;

CREATE INDEX moves_by_payer ON moves (payer, at_ms);
CREATE INDEX moves_by_source ON moves (source);
CREATE INDEX moves_by_target ON moves (target);

CREATE TRIGGER moves_stay BEFORE UPDATE ON moves BEGIN SELECT RAISE(ABORT, 'moves are append-only'); END;
CREATE TRIGGER moves_last BEFORE DELETE ON moves BEGIN SELECT RAISE(ABORT, 'moves are append-only'); END;

-- For a buyer's history. A call that credit pays for adds nothing here.
CREATE INDEX entries_outside_calls ON entries (buyer) WHERE call IS NULL;

-- For a buyer that only moves have funded: the buyer whose allowance, limits and block it shares.
ALTER TABLE buyers ADD COLUMN first_buyer INTEGER;
-- The buyer's own caps.
ALTER TABLE buyers ADD COLUMN cap_per_day INTEGER;
ALTER TABLE buyers ADD COLUMN cap_per_call INTEGER;

-- The rest brings what is on file up to date. A payment had at most one move, which was a recovery (kind 3).
-- Refunds took what had moved first, and one from before the move would have come back to the new buyer.

CREATE TABLE old_payments AS
SELECT id, buyer, credited, refunded, moved_to, moved, refunded_before_move AS before_move,
       min(moved, refunded - refunded_before_move) AS of_moved
FROM payments WHERE credited IS NOT NULL;

INSERT INTO lots (id, payment, buyer, kept, came_by)
SELECT 2 * id, id, buyer, credited - refunded - moved + of_moved, NULL FROM old_payments
UNION ALL
SELECT 2 * id + 1, id, moved_to, moved - of_moved, 3 FROM old_payments WHERE moved_to IS NOT NULL;

INSERT INTO takings (payment, lot, amount, was_spent)
SELECT * FROM (
    SELECT id, 2 * id + 1, before_move + of_moved AS amount, false FROM old_payments WHERE moved_to IS NOT NULL
    UNION ALL
    SELECT id, 2 * id, refunded - before_move - of_moved, moved_to IS NOT NULL FROM old_payments)
WHERE amount > 0 ORDER BY 1, 2 DESC;

-- Account 9 is credit on its way.
INSERT INTO moves (at_ms, name, kind, payer, payment, source, target, amount)
SELECT entries.at_ms, entries.id, 3, substr(checkout, 1, 10), payment, entries.buyer, moved_to, amount
FROM entries INDEXED BY entries_outside_calls CROSS JOIN payments ON payments.id = payment
WHERE call IS NULL AND credit = 9 ORDER BY entries.id;

DROP TABLE old_payments;
ALTER TABLE payments DROP COLUMN moved_to;
ALTER TABLE payments DROP COLUMN moved;
ALTER TABLE payments DROP COLUMN refunded_before_move;
