"""The stored formats. A released script never changes: a new format is a new script at the end."""

STATE_MIGRATIONS = [
    """
    -- `tick` is the revision, which counts enqueued batches of changes.
    -- `answered_seq` is the last FILE_CHANGED answered.
    CREATE TABLE counters (name TEXT PRIMARY KEY, value INTEGER NOT NULL);
    -- The tree as last enqueued: whatever differs from this has not yet been turned into pending work.
    CREATE TABLE files (path TEXT PRIMARY KEY, digest TEXT NOT NULL, stamp TEXT NOT NULL) WITHOUT ROWID;
    -- Files that tests use, which are tracked even if they are ignored.
    CREATE TABLE inputs (path TEXT PRIMARY KEY) WITHOUT ROWID;
    -- Each enqueued change, with what the file held before; NULL if it did not exist.
    CREATE TABLE journal (tick INTEGER NOT NULL, path TEXT NOT NULL, old_digest TEXT);
    CREATE INDEX journal_by_tick ON journal (tick);
    -- Pending work: test files that must run before a verdict; '*' is the whole suite.
    CREATE TABLE owed (
        suite TEXT NOT NULL, file TEXT NOT NULL, tick INTEGER NOT NULL, reason TEXT NOT NULL,
        PRIMARY KEY (suite, file)
    ) WITHOUT ROWID;
    CREATE TABLE suites (name TEXT PRIMARY KEY, state TEXT NOT NULL);
    -- Each test's last known result, from its latest cold run.
    CREATE TABLE records (
        suite TEXT NOT NULL, key TEXT NOT NULL, test_id TEXT NOT NULL, file TEXT NOT NULL,
        passed INTEGER NOT NULL, failed INTEGER NOT NULL, skipped INTEGER NOT NULL,
        duration_ms REAL NOT NULL, passed_at INTEGER, finding TEXT,
        PRIMARY KEY (suite, key)
    );
    -- What each test file, at this digest, was seen to use; '' is the session.
    CREATE TABLE usage (
        suite TEXT NOT NULL, file TEXT NOT NULL, digest TEXT NOT NULL, used TEXT NOT NULL,
        PRIMARY KEY (suite, file)
    );
    -- Edges that an audit found and the graph lacks.
    CREATE TABLE links (
        suite TEXT NOT NULL, source TEXT NOT NULL, test_file TEXT NOT NULL,
        PRIMARY KEY (suite, source, test_file)
    ) WITHOUT ROWID;
    -- `report` is JSON, compressed with zlib.
    CREATE TABLE runs (
        number INTEGER PRIMARY KEY, run_id TEXT NOT NULL UNIQUE, finished_at REAL NOT NULL,
        status TEXT NOT NULL, message TEXT NOT NULL, report BLOB NOT NULL
    );
    -- Each suite's cold runs; `facts` and `entries` are compressed JSON too.
    CREATE TABLE suite_runs (
        number INTEGER PRIMARY KEY, suite TEXT NOT NULL, run_id TEXT NOT NULL,
        finished_at REAL NOT NULL, tick INTEGER NOT NULL, tree TEXT NOT NULL,
        environment TEXT NOT NULL, seed INTEGER, facts BLOB NOT NULL, entries BLOB NOT NULL
    );
    CREATE TABLE flakes (
        suite TEXT NOT NULL, key TEXT NOT NULL, test_id TEXT NOT NULL, file TEXT NOT NULL,
        pattern TEXT NOT NULL, evidence TEXT NOT NULL, manners TEXT NOT NULL,
        first_seen REAL NOT NULL, last_seen REAL NOT NULL,
        PRIMARY KEY (suite, key)
    );
    """,
    """
    -- Each try at measuring the whole project. Only the latest has its `whole` coverage, as JSON.
    CREATE TABLE coverage (run_id TEXT NOT NULL, tick INTEGER NOT NULL, lines REAL, whole TEXT);
    """,
    """
    -- Each test's inputs, and a suite's results on the trees that it was last tested on.
    -- `data` is compressed JSON, in the layout of its `version`. Losing a row only costs runs.
    CREATE TABLE recordings (
        number INTEGER PRIMARY KEY AUTOINCREMENT, suite TEXT NOT NULL UNIQUE,
        version INTEGER NOT NULL, data BLOB NOT NULL
    );
    CREATE TABLE trees (
        suite TEXT NOT NULL, tick INTEGER NOT NULL, environment TEXT NOT NULL,
        version INTEGER NOT NULL, data BLOB NOT NULL, PRIMARY KEY (suite, tick)
    );
    """,
]

CACHE_MIGRATIONS = [
    """
    CREATE TABLE sources (
        digest TEXT PRIMARY KEY, content BLOB NOT NULL, outline TEXT, kept_at REAL NOT NULL
    );
    CREATE TABLE scans (path TEXT PRIMARY KEY, digest TEXT NOT NULL, scan TEXT NOT NULL);
    CREATE TABLE traces (
        suite TEXT NOT NULL, key TEXT NOT NULL, names BLOB NOT NULL, PRIMARY KEY (suite, key)
    );
    """,
]
