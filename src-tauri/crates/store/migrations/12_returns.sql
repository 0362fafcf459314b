-- Where a take-back sends a lot. NULL for one that is not taken back: its payer holds the key, or paid for it.
-- From here on, a lot's payment is 0 if no payer's money made it.
ALTER TABLE lots ADD COLUMN returns_to INTEGER;

UPDATE lots SET returns_to = (SELECT buyer FROM payments WHERE id = payment) WHERE came_by = 1;

-- True for a use on a key that may be another person's.
ALTER TABLE moves ADD COLUMN is_shared INTEGER NOT NULL DEFAULT 0;

DROP TRIGGER moves_stay;
UPDATE moves SET is_shared = true WHERE kind = 1;
CREATE TRIGGER moves_stay BEFORE UPDATE ON moves BEGIN SELECT RAISE(ABORT, 'moves are append-only'); END;
