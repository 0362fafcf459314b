-- Whether a connection still stands in for the sign-in of the browser that allowed it.
ALTER TABLE connections ADD COLUMN vouches_for_browser INTEGER NOT NULL DEFAULT 1 CHECK (vouches_for_browser IN (0, 1));
