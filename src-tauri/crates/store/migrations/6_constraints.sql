-- What the money rules guarantee, so that a bug fails its commit and does not reach the books.

ALTER TABLE calls ADD CONSTRAINT charge_covers_its_parts
CHECK (earned >= 0 AND gifted >= 0 AND earned + gifted <= charged);

ALTER TABLE calls ADD CONSTRAINT retry_is_free CHECK (retry_of IS NULL OR charged = 0);

ALTER TABLE balances ADD CONSTRAINT only_debt_is_negative CHECK (credit >= 0 AND gift >= 0 AND debt <= 0);

ALTER TABLE new_balances ADD CONSTRAINT only_debt_is_negative CHECK (credit >= 0 AND gift >= 0 AND debt <= 0);

ALTER TABLE payments ADD CONSTRAINT refunds_are_within_credit CHECK (refunded BETWEEN 0 AND coalesce(credited, 0));

ALTER TABLE settlements ADD CONSTRAINT settled_is_final CHECK (state != 'settled' OR instruction IS NULL);

-- A settlement pays for one call. A call that credit pays for adds nothing here.
CREATE UNIQUE INDEX calls_by_settlement ON calls (settlement) WHERE settlement IS NOT NULL;
