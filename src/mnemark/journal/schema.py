"""The journal's format. Never edit a migration that has been released: add one."""

MIGRATIONS = (
    """
    CREATE TABLE identity (token TEXT NOT NULL);
    INSERT INTO identity VALUES (lower(hex(randomblob(8))));
    CREATE TABLE sessions (
        number INTEGER PRIMARY KEY AUTOINCREMENT, id TEXT NOT NULL UNIQUE, host TEXT NOT NULL,
        root TEXT NOT NULL DEFAULT '', branch TEXT NOT NULL DEFAULT '', head TEXT NOT NULL DEFAULT '',
        started TEXT NOT NULL, updated TEXT NOT NULL, last_seq INTEGER NOT NULL DEFAULT 0,
        tokens INTEGER NOT NULL DEFAULT 0, window INTEGER NOT NULL DEFAULT 0);
    CREATE TABLE events (
        seq INTEGER PRIMARY KEY AUTOINCREMENT, session INTEGER NOT NULL, position INTEGER NOT NULL,
        key TEXT NOT NULL, kind TEXT NOT NULL, at TEXT NOT NULL, text TEXT NOT NULL, data TEXT NOT NULL,
        UNIQUE (session, key));
    CREATE INDEX events_in_order ON events (session, position);
    CREATE TABLE usage (
        session INTEGER NOT NULL, position INTEGER NOT NULL, at TEXT NOT NULL, tokens INTEGER NOT NULL,
        PRIMARY KEY (session, position)) WITHOUT ROWID;
    CREATE TABLE transcripts (
        path TEXT PRIMARY KEY, host TEXT NOT NULL, session TEXT NOT NULL, cursor TEXT NOT NULL,
        read_at TEXT NOT NULL, skipped INTEGER NOT NULL, unfinished INTEGER NOT NULL);
    CREATE INDEX transcripts_by_session ON transcripts (session);
    CREATE TABLE deliveries (
        number INTEGER PRIMARY KEY AUTOINCREMENT, session TEXT NOT NULL, kind TEXT NOT NULL,
        at TEXT NOT NULL, text TEXT NOT NULL, facts TEXT NOT NULL);
    CREATE INDEX deliveries_by_session ON deliveries (session);
    CREATE TABLE marks (session TEXT NOT NULL, mark TEXT NOT NULL, PRIMARY KEY (session, mark)) WITHOUT ROWID;
    CREATE TABLE calls (id TEXT NOT NULL UNIQUE, session TEXT NOT NULL, subagent INTEGER NOT NULL)
    """,
)
