-- The browsers that are signed in to buyers' accounts. A cookie whose row is gone opens nothing.
CREATE TABLE sign_ins (
    id BLOB PRIMARY KEY,
    key BLOB NOT NULL,
    expires_at_ms INTEGER NOT NULL
) STRICT;

CREATE INDEX sign_ins_by_key ON sign_ins (key);
CREATE INDEX sign_ins_by_expiry ON sign_ins (expires_at_ms);
