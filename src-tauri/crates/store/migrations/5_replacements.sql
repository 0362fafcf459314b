-- Keys that took another's place. replacements.rs says what a line is.
CREATE TABLE replacements (
    id INTEGER PRIMARY KEY,
    key BLOB NOT NULL UNIQUE,
    replaced BLOB NOT NULL,
    line BLOB NOT NULL,
    at_ms INTEGER NOT NULL
) STRICT;

CREATE INDEX replacements_by_line ON replacements (line);

-- When a backup took the place of a later ledger, so that replacements made until then may be missing.
CREATE TABLE restores (
    at_ms INTEGER PRIMARY KEY
) STRICT;
