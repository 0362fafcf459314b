-- Apps that buyers have signed in from. An ended one keeps its row, or its tokens would start it again.
CREATE TABLE connections (
    id BLOB PRIMARY KEY,
    key BLOB NOT NULL,
    server_id TEXT NOT NULL,
    app_name TEXT NOT NULL,
    app_host TEXT NOT NULL,
    created_at_ms INTEGER NOT NULL,
    last_used_ms INTEGER NOT NULL,
    has_ended INTEGER NOT NULL CHECK (has_ended IN (0, 1)),
    -- The newest refresh token that has been used, and when it first was.
    generation INTEGER,
    refreshed_at_ms INTEGER,
    CHECK ((generation IS NULL) = (refreshed_at_ms IS NULL))
) STRICT;
