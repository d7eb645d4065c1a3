BEGIN TRANSACTION;
CREATE TABLE changes (
    entry INTEGER NOT NULL,
    path BLOB NOT NULL,
    old_mode INTEGER, old_blob TEXT, old_why_unsaved TEXT,
    new_mode INTEGER, new_blob TEXT, new_why_unsaved TEXT,
    is_outside INTEGER NOT NULL,
    PRIMARY KEY (entry, path)
) WITHOUT ROWID;
INSERT INTO "changes" VALUES(1,X'612E747874',33188,'78981922613b2afb6025042ff6bd878ac1994e85','',33188,'5ea2ed416fbd4a4cbe227b75fe255dd7fa6bd4d6','',0);
INSERT INTO "changes" VALUES(1,X'622E747874',33188,'61780798228d17af2d34fce4cfbdf35556832472','',0,'','',0);
INSERT INTO "changes" VALUES(1,X'632E747874',0,'','',33188,'f2ad6c76f0115a6ba5b00456a849810e7ec0af20','',0);
CREATE TABLE entries (
    number INTEGER PRIMARY KEY AUTOINCREMENT,
    prompt BLOB NOT NULL,
    run TEXT NOT NULL,
    conversation TEXT NOT NULL,      -- empty for a restore
    process INTEGER NOT NULL,        -- Claude's
    started INTEGER NOT NULL,
    ended INTEGER,
    is_complete INTEGER NOT NULL DEFAULT 0,
    snapshot INTEGER,                -- of its start
    pauses TEXT NOT NULL DEFAULT '[]'
);
INSERT INTO "entries" VALUES(1,X'612070726F6D7074','run','talk',4268,1798197457810772005,1798197458111276790,1,1,'[]');
CREATE TABLE notes (id INTEGER PRIMARY KEY, json TEXT NOT NULL);
INSERT INTO "notes" VALUES(1,'{"ignored": [], "modes": {}, "umask": 18, "unsaved": {}}');
CREATE TABLE runs (run TEXT PRIMARY KEY, started INTEGER NOT NULL, snapshot INTEGER NOT NULL);
CREATE TABLE snapshots (id INTEGER PRIMARY KEY, tree TEXT NOT NULL, notes INTEGER NOT NULL);
INSERT INTO "snapshots" VALUES(1,'f4b354863caa9cea99b95422c9dab70465757d87',1);
DELETE FROM "sqlite_sequence";
INSERT INTO "sqlite_sequence" VALUES('entries',1);
COMMIT;
PRAGMA user_version = 1;
