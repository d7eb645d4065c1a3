"""A repository's database. Paths are bytes, and times are in nanoseconds.

Version 1 was two files for each folder, which `migration` reads.
"""

_LEDGER = """
CREATE TABLE checkouts (
    id INTEGER PRIMARY KEY,          -- as in the registry
    last_turn INTEGER NOT NULL DEFAULT 0,
    reviewed_head TEXT,              -- the reflog's marks when review last looked
    view TEXT NOT NULL DEFAULT '{}'  -- open folders, cursor, filters and width
);
CREATE TABLE conversations (
    id TEXT PRIMARY KEY,
    run TEXT NOT NULL DEFAULT '',    -- of the app that it last ran in
    seen INTEGER NOT NULL,
    name TEXT NOT NULL DEFAULT '',   -- as the supervisor last gave it
    state TEXT NOT NULL DEFAULT '',  -- by its last hook
    process INTEGER NOT NULL DEFAULT 0,  -- Claude's
    command TEXT,                    -- another agent's; empty if it held a token
    folder BLOB,                     -- where its Bash tool is
    file BLOB,                       -- the last that a tool worked on
    refusal TEXT,                    -- the guard's last, after its time
    checkout INTEGER,                -- the one that it works in now
    origin TEXT,                     -- the id that it had before a fork
    transcript_offset INTEGER NOT NULL DEFAULT 0,  -- how far that has been applied
    prompt TEXT NOT NULL DEFAULT '', -- the id of the last that the transcript showed
    waited_for TEXT NOT NULL DEFAULT ''  -- and of the last that a hook waited for
);
CREATE TABLE reads (
    conversation TEXT NOT NULL,
    agent TEXT NOT NULL,             -- empty for the main one
    path BLOB NOT NULL,              -- real and absolute, as are the others in the ledger
    stamp INTEGER NOT NULL,          -- of the disk, when last looked at
    digest TEXT NOT NULL,            -- likewise
    aware_digest TEXT NOT NULL,      -- what the agent read, caused or was told of
    read_digest TEXT,                -- what it holds a copy of
    read_text_digest TEXT,
    read_mtime INTEGER,
    read_at INTEGER,
    lines TEXT,                      -- those that it was shown, or null for all
    doubted_since INTEGER,           -- a mention that the transcript has yet to bear out
    is_memory INTEGER NOT NULL DEFAULT 0,
    PRIMARY KEY (conversation, agent, path)
) WITHOUT ROWID;
CREATE TABLE earlier_reads (         -- the main agent's replaced rows, for a rewind
    conversation TEXT NOT NULL,
    until INTEGER NOT NULL,
    path BLOB NOT NULL,
    stamp INTEGER,                   -- null if there was no row
    digest TEXT,
    aware_digest TEXT,
    read_digest TEXT,
    read_text_digest TEXT,
    read_mtime INTEGER,
    read_at INTEGER,
    lines TEXT,
    doubted_since INTEGER,
    is_memory INTEGER
);
CREATE INDEX earlier_reads_by_path ON earlier_reads (conversation, path);
CREATE TABLE compacted_reads (       -- what Claude has forgotten, but may have built on
    conversation TEXT NOT NULL,
    path BLOB NOT NULL,
    read_digest TEXT NOT NULL,
    read_text_digest TEXT,
    lines TEXT,
    read_at INTEGER
);
CREATE INDEX compacted_reads_by_conversation ON compacted_reads (conversation);
CREATE TABLE told_collisions (       -- those that still held at its last prompt
    conversation TEXT NOT NULL,
    path BLOB NOT NULL,
    kind TEXT NOT NULL,
    is_reader INTEGER NOT NULL,
    other BLOB NOT NULL,             -- the other checkout's root
    PRIMARY KEY (conversation, path, kind, is_reader, other)
) WITHOUT ROWID;
CREATE TABLE prompts (               -- as the transcript links them
    conversation TEXT NOT NULL,
    parent TEXT NOT NULL,
    id TEXT NOT NULL,
    sent INTEGER NOT NULL,
    PRIMARY KEY (conversation, parent)
) WITHOUT ROWID;
CREATE INDEX prompts_by_id ON prompts (id);
CREATE TABLE shell_calls (           -- those that have not reported their end
    conversation TEXT NOT NULL,
    id TEXT NOT NULL,
    started INTEGER NOT NULL,
    folder BLOB NOT NULL,
    files TEXT NOT NULL,             -- checksums of the lines and words of those that it names
    PRIMARY KEY (conversation, id)
) WITHOUT ROWID;
CREATE TABLE notices (               -- for the next prompt: an undo, a rejection
    conversation TEXT NOT NULL,      -- or empty for whichever next works in the checkout
    checkout INTEGER NOT NULL,
    turn INTEGER NOT NULL,           -- the restore that it tells of
    text TEXT NOT NULL,
    paths TEXT NOT NULL              -- those whose change it stands for
);
"""
_TURNS = """
CREATE TABLE turns (
    checkout INTEGER NOT NULL,
    number INTEGER NOT NULL,
    prompt BLOB NOT NULL,
    run TEXT NOT NULL,
    conversation TEXT NOT NULL,      -- empty for a restore
    process INTEGER NOT NULL,        -- Claude's
    started INTEGER NOT NULL,
    ended INTEGER,
    is_complete INTEGER NOT NULL DEFAULT 0,
    snapshot INTEGER,                -- of its start
    latest INTEGER,                  -- the last snapshot that it has taken in
    scanned INTEGER NOT NULL DEFAULT 0,
    details TEXT NOT NULL DEFAULT '{}',
    PRIMARY KEY (checkout, number)
) WITHOUT ROWID;
CREATE INDEX turns_by_conversation ON turns (conversation, started);
CREATE TABLE steps (
    id INTEGER PRIMARY KEY ON CONFLICT REPLACE,
    checkout INTEGER NOT NULL,
    turn INTEGER NOT NULL,
    conversation TEXT NOT NULL,
    agent TEXT NOT NULL,
    call TEXT NOT NULL,              -- the tool_use_id
    tool TEXT NOT NULL,
    summary TEXT NOT NULL,
    state TEXT NOT NULL,
    announced INTEGER NOT NULL,
    finished INTEGER NOT NULL,
    began INTEGER NOT NULL,
    duration INTEGER NOT NULL,
    status INTEGER,
    effects TEXT NOT NULL,
    details TEXT NOT NULL
);
CREATE INDEX steps_by_turn ON steps (checkout, turn);
CREATE INDEX steps_by_end ON steps (checkout, finished);
CREATE INDEX steps_by_state ON steps (checkout, state);
CREATE INDEX steps_by_call ON steps (call);
CREATE INDEX steps_that_dropped ON steps (checkout) WHERE instr(details, '"dropped_stashes":');
CREATE TABLE changes (
    id INTEGER PRIMARY KEY,
    checkout INTEGER NOT NULL,
    turn INTEGER NOT NULL,
    path BLOB NOT NULL,              -- from the checkout's root, or absolute outside it
    old TEXT NOT NULL,
    new TEXT NOT NULL,
    author TEXT NOT NULL,            -- empty while a step that may own it still runs
    step INTEGER,
    since INTEGER NOT NULL DEFAULT 0,    -- when the old version was last seen
    seen INTEGER NOT NULL DEFAULT 0,
    changed INTEGER NOT NULL DEFAULT 0,  -- the file's own change time
    is_followed INTEGER NOT NULL DEFAULT 0,
    knew TEXT,                       -- the digest and lines of its author's copy, or empty for none
    is_unchecked INTEGER NOT NULL DEFAULT 1,  -- for a loss of the user's work
    is_new INTEGER NOT NULL DEFAULT 1    -- review has yet to take it in
);
CREATE INDEX changes_by_path ON changes (checkout, path);
CREATE INDEX changes_to_review ON changes (checkout)
    WHERE is_new AND seen AND author IN ('claude', 'unsure');
CREATE INDEX changes_to_check ON changes (checkout)
    WHERE is_unchecked AND seen AND author IN ('claude', 'unsure');
CREATE INDEX changes_by_turn ON changes (checkout, turn);
CREATE INDEX changes_by_time ON changes (checkout, seen);
CREATE INDEX changes_to_settle ON changes (checkout) WHERE author = '';
CREATE TABLE runs (
    checkout INTEGER NOT NULL,
    run TEXT NOT NULL,
    started INTEGER NOT NULL,
    snapshot INTEGER NOT NULL,
    PRIMARY KEY (checkout, run)
) WITHOUT ROWID;
CREATE TABLE snapshots (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    checkout INTEGER NOT NULL,
    tree TEXT NOT NULL,
    umask INTEGER NOT NULL,          -- with the owner, what a file with no note has
    owner TEXT NOT NULL
);
CREATE INDEX snapshots_by_checkout ON snapshots (checkout);
CREATE TABLE notes (
    checkout INTEGER NOT NULL,
    path BLOB NOT NULL,
    since INTEGER NOT NULL,          -- the first snapshot that it holds for
    until INTEGER,                   -- the first that it does not
    version TEXT NOT NULL,
    PRIMARY KEY (checkout, path, since)
) WITHOUT ROWID;
"""
_REVIEW = """
CREATE TABLE baselines (
    checkout INTEGER NOT NULL,
    path BLOB NOT NULL,
    branch BLOB NOT NULL,
    is_parked INTEGER NOT NULL,      -- its hunks left with that branch
    original TEXT NOT NULL,          -- the file without what was accepted, until that is committed
    version TEXT NOT NULL,           -- the file without what is pending
    latest TEXT NOT NULL,
    changed INTEGER NOT NULL,        -- the change time at which the disk held the latest
    summary TEXT NOT NULL,
    PRIMARY KEY (checkout, path, branch, is_parked)
) WITHOUT ROWID;
CREATE TABLE remarks (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    checkout INTEGER NOT NULL,
    kind TEXT NOT NULL,              -- a comment, an acceptance, a rejection or an alarm
    path BLOB NOT NULL,
    version TEXT NOT NULL,           -- the one that its lines are counted in
    details TEXT NOT NULL,
    text TEXT NOT NULL,
    closed INTEGER
);
CREATE INDEX remarks_by_kind ON remarks (checkout, kind, path);
"""
MIGRATIONS = {2: _LEDGER + _TURNS + _REVIEW}
