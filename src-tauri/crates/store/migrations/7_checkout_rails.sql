-- The provider that an open checkout is at. Until now only Stripe's were stored.
ALTER TABLE checkouts ADD COLUMN rail TEXT NOT NULL DEFAULT 'stripe';
