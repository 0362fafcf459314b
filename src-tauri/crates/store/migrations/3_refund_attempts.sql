-- True for a dispute that the provider still lets the owner settle with a refund, such as an inquiry.
ALTER TABLE refunds ADD COLUMN allows_refund INTEGER NOT NULL DEFAULT 0;

-- An inquiry costs no fee. Where this guess is wrong, the provider refuses the refund.
UPDATE refunds SET allows_refund = 1 WHERE is_dispute AND stands AND fee = 0;

ALTER TABLE refund_attempts RENAME TO old_refund_attempts;

-- The refunds that the owner has asked for. refund_attempts.rs has their states.
CREATE TABLE refund_attempts (
    -- Names the owner's request. Requests that repeat one attempt have a row each, with the same name.
    token TEXT PRIMARY KEY,
    payment INTEGER NOT NULL,
    amount INTEGER NOT NULL,
    -- The provider's idempotency key.
    name TEXT NOT NULL,
    is_made INTEGER NOT NULL DEFAULT 0
) STRICT, WITHOUT ROWID;

-- An attempt whose refund is on the books is no longer open.
INSERT INTO refund_attempts (token, payment, amount, name)
SELECT name, payment, amount, name FROM old_refund_attempts AS old
WHERE NOT EXISTS (
    SELECT 1 FROM payments JOIN refunds USING (rail, charge_id)
    WHERE payments.id = old.payment AND refunds.amount = old.amount AND NOT is_dispute
);

DROP TABLE old_refund_attempts;
