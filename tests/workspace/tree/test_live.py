import errno
import os
import shutil
import sys
import time
from contextlib import suppress
from pathlib import Path

import pytest

from cltree.workspace.tree import audit, contents, watcher
from cltree.workspace.tree import live as live_module
from cltree.workspace.tree.live import LiveIndex
from cltree.workspace.tree.model import Kind, Mark
from tests.workspace.tree.projects import commit, expect, files, finish, git, marks, rows, write

linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs inotify and raw file names")


def test_folders_come_first_and_case_is_ignored(project, watch):
    write(project, "b.txt", "A.txt", "C.txt", "z/f", "Y/f", ".hidden")
    (project / "empty").mkdir()
    os.mkfifo(project / "pipe")
    listing = watch(project).index.listing("", show_hidden=False)
    assert listing.names == ["empty", "Y", "z", "A.txt", "b.txt", "C.txt"]


@pytest.mark.parametrize("recursive", [False, True])
def test_changes_are_marked_with_their_folders(tmp_path, watch, recursive):
    write(tmp_path, "a/b/changed", "gone", "same")
    live = watch(tmp_path, watcher=watcher.Watcher(str(tmp_path.resolve()), recursive=recursive))
    assert marks(live) == {}
    write(tmp_path, "a/b/changed", "d/e/new", text="other text")
    (tmp_path / "gone").unlink()
    expected = dict.fromkeys(["d", "d/e", "d/e/new"], Mark.CREATED)
    expected |= {"a": Mark.INSIDE, "a/b": Mark.INSIDE, "a/b/changed": Mark.MODIFIED}
    expect(live, marks, expected | {"gone": Mark.DELETED})
    live.index.clear_marks()
    assert marks(live) == {}
    assert "gone" not in [path for path, _, _ in rows(live)]


def test_save_by_rename_is_one_modification(tmp_path, watch):
    write(tmp_path, "file")
    live = watch(tmp_path)
    write(tmp_path, "file.tmp", text="other text")
    expect(live, marks, {"file.tmp": Mark.CREATED})
    (tmp_path / "file").unlink()
    expect(live, marks, {"file.tmp": Mark.CREATED, "file": Mark.DELETED})
    (tmp_path / "file.tmp").rename(tmp_path / "file")
    expect(live, marks, {"file": Mark.MODIFIED})


def test_deleted_folder_stays_with_its_contents(tmp_path, watch):
    write(tmp_path, "a/b/file")
    live = watch(tmp_path)
    shutil.rmtree(tmp_path / "a")
    expect(live, marks, dict.fromkeys(["a", "a/b", "a/b/file"], Mark.DELETED))


@pytest.mark.parametrize("replaced", ["root", "root/a"])
def test_folder_that_is_made_again_is_still_watched(tmp_path, watch, replaced):
    root = tmp_path / "root"
    write(root, "a/old")
    live = watch(root)
    shutil.rmtree(tmp_path / replaced)
    if replaced == "root":
        expect(live, files, set())
    write(root, "a/first")
    expect(live, files, {"a/first"})
    write(root, "a/second")
    expect(live, files, {"a/first", "a/second"})


def test_deleted_file_that_comes_back_ignored_is_not_struck_through(project, watch):
    write(project, "a/file")
    live = watch(project)
    shutil.rmtree(project / "a")
    expect(live, marks, dict.fromkeys(["a", "a/file"], Mark.DELETED))
    write(project, ".gitignore", text="a")
    expect(live, files, {".gitignore"})
    write(project, "a/file", "last")
    expect(live, files, {".gitignore", "last"})
    (project / ".gitignore").unlink()
    expect(live, files, {"a/file", "last"})


def test_ignored_files_leave_no_mark(project, watch):
    write(project, ".gitignore", text="build\n!keep.log")
    live = watch(project)
    write(project, "build/keep.log", "last")
    expect(live, marks, {"last": Mark.CREATED})


def test_write_before_the_first_look_is_marked(tmp_path):
    write(tmp_path, "a/early", "a/old")
    since = time.time_ns()
    while (tmp_path / "a/early").stat().st_mtime_ns <= since:
        write(tmp_path, "a/early")
    live = finish(LiveIndex(str(tmp_path), since))
    live.close()
    assert marks(live) == {"a": Mark.INSIDE, "a/early": Mark.MODIFIED}


def after_the_file_clock_passes(folder):
    since = time.time_ns()
    while (folder / "clock").touch() or (folder / "clock").stat().st_mtime_ns <= since:
        pass
    return since


def test_changes_before_the_first_look_are_told_apart(repository, home):
    write(repository, "a/written", "a/saved", "a/gone", "a/same")
    commit(repository)
    since = after_the_file_clock_passes(home)
    write(repository, "a/written", "a/new", "a/temporary", "b/new", text="other text")
    (repository / "a/temporary").rename(repository / "a/saved")
    (repository / "a/gone").unlink()
    live = finish(LiveIndex(str(repository), since))
    live.close()
    expected = dict.fromkeys(["a/new", "b", "b/new"], Mark.CREATED)
    expected |= dict.fromkeys(["a/written", "a/saved"], Mark.MODIFIED)
    assert marks(live) == expected | {"a": Mark.INSIDE, "a/gone": Mark.DELETED}


def test_birth_time_tells_early_changes_apart_outside_a_repository(tmp_path, home):
    write(tmp_path, "old")
    since = after_the_file_clock_passes(home)
    write(tmp_path, "old", "new")
    live = finish(LiveIndex(str(tmp_path), since))
    live.close()
    assert marks(live) == {"old": Mark.MODIFIED, "new": Mark.CREATED}


def test_touch_and_temporary_files_leave_no_mark(project, watch):
    write(project, "touched", "edited")
    live = watch(project)
    os.utime(project / "touched", (1, 1))
    write(project, ".edited.swp", "edited~", "4913", "#edited#", "edited.tmp.12.1700000000")
    write(project, "edited", text="TEXT")
    expect(live, marks, {"edited": Mark.MODIFIED})
    write(project, "edited")
    expect(live, marks, {})
    write(project, "edited", text="TEXT")
    expect(live, marks, {"edited": Mark.MODIFIED})
    live.clear_marks()
    finish(live)
    write(project, "edited")
    expect(live, marks, {"edited": Mark.MODIFIED})


def test_git_tells_a_touch_from_a_change_past_the_budget(repository, watch, monkeypatch):
    monkeypatch.setattr(contents, "MOST_FILES", 0)
    write(repository, "touched", "edited", "assumed")
    commit(repository)
    git(repository, "update-index", "--assume-unchanged", "assumed")
    live = watch(repository)
    expect(live, lambda live: live.statuses.is_settled, True)
    os.utime(repository / "touched", (1, 1))
    write(repository, "edited", "assumed", text="TEXT")
    expect(live, lambda live: "edited" in marks(live) and live.statuses.is_settled, True)
    expect(live, marks, dict.fromkeys(["edited", "assumed"], Mark.MODIFIED))


@pytest.mark.parametrize(("path", "mark"), [("a/old", Mark.MODIFIED), ("a/new", Mark.CREATED)])
def test_mount_without_events_is_polled_and_says_so(tmp_path, watch, monkeypatch, path, mark):
    def stay_silent(*paths, **options):
        while True:
            yield set()

    monkeypatch.setattr(watcher, "watch", stay_silent)
    monkeypatch.setattr(audit, "AUDIT_SECONDS", 0.01)
    monkeypatch.setattr(live_module, "POLL_SECONDS", 0.01)
    write(tmp_path, "a/old")
    live = watch(tmp_path)
    assert live.limitation == ""
    write(tmp_path, path, text="other text")
    expect(live, marks, {"a": Mark.INSIDE, path: mark})
    assert "no events: polling" in live.limitation
    write(tmp_path, "b/later")
    expect(live, files, {"a/old", path, "b/later"})


def test_links_are_not_followed(project, watch):
    (project / "a").mkdir()
    (project / "a/up").symlink_to("..")
    assert [row[:2] for row in rows(watch(project))] == [("a", Kind.FOLDER), ("a/up", Kind.LINK)]


def test_nothing_is_lost_from_a_large_copy(tmp_path, watch):
    paths = {f"{folder}/inner/{file}" for folder in range(150) for file in range(5)}
    live = watch(tmp_path)
    for count, path in enumerate(sorted(paths)):
        write(tmp_path, path)
        if count % 50 == 0:
            live.step()
    expect(live, files, paths)
    assert set(marks(live).values()) == {Mark.CREATED}


@linux_only
def test_names_that_are_not_utf8_do_not_end_the_watch(project, watch):
    live = watch(project)
    write(project, "bad\udcff", "folder\udcfe/a")
    expect(live, files, {"bad\udcff", "folder\udcfe/a"})
    write(project, "good", "folder\udcfe/b")
    expect(live, files, {"bad\udcff", "folder\udcfe/a", "good", "folder\udcfe/b"})


@linux_only
def test_ignored_folders_are_not_watched(repository, watch):
    write(repository, "src/a", *(f"node_modules/{number}/a" for number in range(500)))
    write(repository, ".gitignore", text="node_modules")
    watch(repository)
    watched = set()
    for descriptor in Path("/proc/self/fdinfo").glob("*"):
        with suppress(FileNotFoundError):  # Another thread has closed it.
            lines = descriptor.read_text().splitlines()
            watched |= {line.split()[2] for line in lines if line.startswith("inotify")}
    folders = [repository, *repository.glob("**/")]
    names = {path.name for path in folders if f"ino:{path.stat().st_ino:x}" in watched}
    assert names == {repository.name, "src"}


def test_refused_watch_falls_back_to_polling_and_says_so(tmp_path, watch, monkeypatch):
    def refuse(*paths, **options):
        raise OSError(errno.ENOSPC, "OS file watch limit reached")
        yield

    monkeypatch.setattr(watcher, "watch", refuse)
    write(tmp_path, "a/old")
    live = watch(tmp_path)
    write(tmp_path, "a/new")
    expect(live, marks, {"a": Mark.INSIDE, "a/new": Mark.CREATED})
    assert "polling" in live.limitation


@pytest.mark.skipif(os.geteuid() == 0, reason="root can read any folder")
def test_unreadable_folder_leaves_the_rest_watched(tmp_path, watch):
    write(tmp_path, "closed/a", "open/a")
    (tmp_path / "closed").chmod(0)
    live = watch(tmp_path)
    write(tmp_path, "open/b")
    expect(live, files, {"open/a", "open/b"})
    assert live.index.listing("closed", show_hidden=False).problem == "Permission denied"
    (tmp_path / "closed").chmod(0o700)
    expect(live, files, {"open/a", "open/b", "closed/a"})
    assert "closed/a" not in marks(live)


def test_past_the_limit_folders_are_read_when_opened(tmp_path, watch):
    write(tmp_path, "a/b/file", "one", "two")
    live = watch(tmp_path, limit=3)
    assert files(live) == {"one", "two"}
    assert "partial past 3" in live.limitation
    live.reach(["a/b"])
    finish(live)
    write(tmp_path, "a/b/new")
    expect(live, files, {"one", "two", "a/b/file", "a/b/new"})


@linux_only
def test_a_folder_whose_name_is_not_utf8_is_indexed_and_followed(project, watch):
    write(project, "a/\udcff/b/old")
    live = watch(project)
    write(project, "a/\udcff/b/new", "a/beside")
    expect(live, files, {"a/\udcff/b/old", "a/\udcff/b/new", "a/beside"})
