BEGIN TRANSACTION;
CREATE TABLE conversations (
    id TEXT PRIMARY KEY,
    run TEXT NOT NULL DEFAULT '',   -- CLTREE_RUN of the app that it last ran in
    seen INTEGER NOT NULL,
    folder BLOB,                    -- where its Bash tool is
    file BLOB,                      -- the last that a tool worked on
    refusal TEXT                    -- the guard's last, after its time
);
INSERT INTO "conversations" VALUES('commands','',1798197457779129469,NULL,NULL,NULL);
CREATE TABLE files (
    conversation TEXT NOT NULL,
    agent TEXT NOT NULL,            -- empty for the main one
    path BLOB NOT NULL,
    stamp INTEGER NOT NULL,         -- of the disk, when last looked at
    digest TEXT NOT NULL,           -- likewise
    aware_digest TEXT NOT NULL,     -- what the agent read, caused or was told of
    read_digest TEXT,               -- what it holds a copy of
    read_text_digest TEXT,
    read_mtime INTEGER,
    read_at INTEGER,
    PRIMARY KEY (conversation, agent, path)
) WITHOUT ROWID;
INSERT INTO "files" VALUES('commands','',X'{root in hex}2F612E747874',-2995976130241564055,'b93e0fc7bb21633c08bba07c5e71dc00','b93e0fc7bb21633c08bba07c5e71dc00','b93e0fc7bb21633c08bba07c5e71dc00','b93e0fc7bb21633c08bba07c5e71dc00',1798197457564944007,1798197457779194019);
CREATE TABLE tools (
    conversation TEXT NOT NULL,
    id TEXT NOT NULL,
    agent TEXT NOT NULL,
    name TEXT NOT NULL,
    path BLOB,                      -- null for a tool that may change any file
    started INTEGER NOT NULL,
    ended INTEGER,
    was_fresh INTEGER,
    file_changed INTEGER,           -- the ctime of the path as the tool began
    PRIMARY KEY (conversation, id)
) WITHOUT ROWID
;
COMMIT;
PRAGMA user_version = 1;
