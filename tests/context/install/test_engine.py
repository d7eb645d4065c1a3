import json
import os
import random
import signal

import pytest

from cltree.context.commands.show import describe
from cltree.context.install.apply import apply_plan
from cltree.context.install.backups import list_backups
from cltree.context.install.manifest import load_manifest
from cltree.context.install.plan import make_plan
from cltree.context.render.outputs import File, JsonEntry, Origin, Region, Rendering
from cltree.core.errors import CltreeError

SETTINGS, HOOK, RULE = ".claude/settings.json", ".cltree/hooks/a.sh", ".claude/rules/a.md"
MANIFEST, RECORDS = ".cltree/manifest.json", ".cltree/installed/a.json"
START, END = "<!-- cltree:region id=a fragment=a@1 -->", "<!-- /cltree:region -->"


def fragment(version=1):
    text, code = (Origin("a", version, 1, {}, c) for c in ("project_memory", "executable_hook"))
    return Rendering(
        [
            Region("AGENTS.md", "a", f"advice {version}\n", text),
            File(RULE, f"rule {version}\n".encode(), text),
            File(HOOK, f"echo {version}\n".encode(), code, 0o755),
            JsonEntry(
                SETTINGS, ("hooks", "Stop"), HOOK, {"command": HOOK, "timeout": version}, code
            ),
        ]
    )


def update(root, rendering, choice="keep", retention=0, allow_exec=True, **more):
    edits = make_plan(root, rendering, allow_exec=allow_exec, **more).edits
    choices = {edit.key: choice for edit in edits}
    plan = make_plan(root, rendering, allow_exec=allow_exec, choices=choices, **more)
    apply_plan(root, plan, retention=retention)
    return plan


def files(root):
    found = {str(p.relative_to(root)): p for p in root.rglob("*") if p.is_file()}
    return {name: p.read_bytes() for name, p in found.items() if "/backups/" not in name}


def put(root, path, text):
    (root / path).parent.mkdir(parents=True, exist_ok=True)
    (root / path).write_bytes(text.encode("utf-8", "surrogateescape"))


def swap(root, path, old, new):
    put(root, path, (root / path).read_bytes().decode().replace(old, new, 1))


def refused(root, rendering, cause):
    before = files(root)
    with pytest.raises(CltreeError, match=cause):
        update(root, rendering)
    assert files(root) == before


@pytest.fixture
def root(tmp_path):
    (tmp_path / "project").mkdir()
    return tmp_path / "project"


def test_the_users_own_hook_stays(root):
    update(root, fragment())
    swap(root, SETTINGS, "[", '[{"command": "mine"},')
    update(root, fragment(2))
    hooks = json.loads((root / SETTINGS).read_text())["hooks"]["Stop"]
    assert hooks == [{"command": "mine"}, {"command": HOOK, "timeout": 2}]
    update(root, Rendering())
    assert set(files(root)) == {SETTINGS, MANIFEST}
    assert json.loads((root / SETTINGS).read_text()) == {"hooks": {"Stop": [{"command": "mine"}]}}


@pytest.mark.parametrize("text", ["{\n// why\n}", '{\n"a" 1}', '{"a":1,\n"a":2}', '{\n"hooks":[]}'])
def test_broken_settings_are_refused_with_the_line(root, text):
    put(root, SETTINGS, text)
    refused(root, fragment(), "settings.json:2:")


def test_crlf_is_no_edit_and_is_kept(root):
    update(root, fragment())
    for path, data in files(root).items():
        (root / path).write_bytes(data.replace(b"\n", b"\r\n"))
    assert not make_plan(root, fragment(), allow_exec=True).has_drift
    assert not update(root, fragment(2)).edits
    for path in ("AGENTS.md", RULE, SETTINGS, RECORDS):
        data = files(root)[path]
        assert b"2" in data and data.count(b"\n") == data.count(b"\r\n")


def test_each_update_has_its_own_backup_up_to_the_retention(root):
    put(root, ".cltree/backups/mine/note", "mine")
    for version in range(1, 5):
        update(root, fragment(version), retention=2)
    assert [(b / RULE).read_text() for b in list_backups(root)] == ["rule 2\n", "rule 3\n"]
    assert (root / ".cltree/backups/mine/note").exists()
    assert (root / ".cltree/backups/.gitignore").read_text() == "*\n"


@pytest.mark.parametrize("rest", [f"{START}\nmine\n", f"{END}\n", "```\n", f"{START}\n{START}\n"])
def test_broken_regions_are_refused_with_the_line(root, rest):
    put(root, "AGENTS.md", f"title\n{rest}")
    refused(root, fragment(), "AGENTS.md:2:")


def test_regions_among_lines_that_end_in_cr_are_refused(root):
    put(root, "AGENTS.md", f"{START}\radvice 1\r{END}\r")
    refused(root, fragment(), "AGENTS.md:1: its lines end in CR alone")


def test_quoted_markers_are_the_users_text(root):
    mine = f"\ufeffcaf\udce9 `{START}`\n> {END}\n````\n```\n{START}\n````\n~~~\n{END}\n~~~\nend"
    put(root, "AGENTS.md", mine)
    update(root, fragment())
    whole = f"{mine}\n\n{START}\nadvice 1\n{END}\n"
    assert files(root)["AGENTS.md"] == whole.encode("utf-8", "surrogateescape")
    assert update(root, fragment()).is_empty


@pytest.mark.parametrize("target", ["../outside", ".git"])
@pytest.mark.parametrize("link", [".claude", "AGENTS.md", ".cltree"])
def test_links_out_or_into_git_are_refused(root, link, target):
    (root / target).mkdir()
    (root / link).symlink_to(target)
    refused(root, fragment(), "a link leads")
    assert not os.listdir(root / target)


def test_a_link_inside_stays(root):
    put(root, "docs/agents.md", "mine\n")
    (root / "AGENTS.md").symlink_to("docs/agents.md")
    update(root, fragment())
    assert (root / "AGENTS.md").is_symlink() and b"advice" in files(root)["docs/agents.md"]


@pytest.mark.parametrize("path", ["../.claude/x", ".claude/../../x", ".GIT/.claude/x", "src/a.py"])
def test_no_fragment_or_manifest_reaches_other_files(root, path):
    refused(root, Rendering([File(path, b"", fragment().outputs[0].origin)]), "refusing")
    update(root, fragment())
    swap(root, RECORDS, RULE, path)
    refused(root, Rendering(), "a.json: refusing")


def test_a_newer_manifest_is_refused(root):
    put(root, MANIFEST, '{"version": 3}')
    refused(root, fragment(), "newer cltree")


def test_code_is_withheld_until_allowed(root):
    assert update(root, fragment(), allow_exec=False).withheld == [HOOK, SETTINGS]
    assert set(files(root)) == {"AGENTS.md", RULE, MANIFEST, RECORDS}
    update(root, fragment())
    assert os.access(root / HOOK, os.X_OK)
    update(root, fragment(2), allow_exec=False)
    assert files(root)[HOOK] == b"echo 1\n"
    assert not update(root, fragment(2)).edits


def test_an_unmanaged_file_is_kept(root):
    put(root, RULE, "mine")
    assert [edit.path for edit in update(root, fragment()).edits] == [RULE]
    update(root, Rendering())
    assert files(root)[RULE] == b"mine"


def test_an_edited_entry_keeps_its_script_when_dropped(root):
    update(root, fragment())
    swap(root, SETTINGS, "1", "99")
    update(root, Rendering())
    assert set(files(root)) == {SETTINGS, HOOK, MANIFEST, RECORDS}


def test_an_override_outlives_versions_until_deleted(root):
    update(root, fragment())
    swap(root, "AGENTS.md", "advice", "mine")
    update(root, fragment(), "promote")
    assert not update(root, fragment(2)).edits and b"mine 1" in files(root)["AGENTS.md"]
    (root / ".cltree/overrides/AGENTS.md.a.override").unlink()
    update(root, fragment(2))
    assert b"advice 2" in files(root)["AGENTS.md"]


def test_a_rename_makes_room(root):
    put(root, RULE, "mine")
    update(root, fragment(), renames={".claude/rules": ".claude/old"})
    assert (files(root)[".claude/old/a.md"], files(root)[RULE]) == (b"mine", b"rule 1\n")


def test_a_save_after_planning_is_not_overwritten(root):
    plan = make_plan(root, fragment(), allow_exec=True)
    put(root, "AGENTS.md", "mine")
    with pytest.raises(CltreeError, match="just changed"):
        apply_plan(root, plan, retention=0)
    assert files(root) == {"AGENTS.md": b"mine"}


def test_the_patch_holds_no_escape_from_a_file(root):
    put(root, "AGENTS.md", "\x1b]0;title\x07\n")
    patch = describe(make_plan(root, fragment(), allow_exec=True), patch=True, colour=True)
    assert "\x1b[32m+advice 1" in patch and "\x1b]" not in patch


def stop_at_write(monkeypatch, step, stop):
    replace, steps = os.replace, iter(range(1000))
    monkeypatch.setattr(os, "replace", lambda *a: stop() if next(steps) == step else replace(*a))


def fill_the_disk():
    raise OSError(28, "No space left on device")


WRITES = 11  # Five copies to the backup, the pending note, and five files.


@pytest.mark.parametrize("step", range(WRITES))
def test_a_failure_at_any_write_changes_nothing(root, monkeypatch, step):
    update(root, fragment())
    stop_at_write(monkeypatch, step, fill_the_disk)
    refused(root, fragment(2), "No space")
    assert make_plan(root, fragment(), allow_exec=True).is_empty


@pytest.mark.filterwarnings("ignore:.*fork:DeprecationWarning")
@pytest.mark.parametrize("step", range(WRITES))
def test_a_kill_at_any_write_loses_nothing_and_is_mended(root, monkeypatch, step):
    put(root, "AGENTS.md", "mine\n")
    put(root, SETTINGS, '{"model": "mine"}')
    update(root, fragment())
    if (child := os.fork()) == 0:
        try:
            stop_at_write(monkeypatch, step, lambda: os.kill(os.getpid(), signal.SIGKILL))
            update(root, fragment(2))
        finally:
            os._exit(0)
    assert os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]) == -signal.SIGKILL
    assert b"mine" in files(root)["AGENTS.md"] and b"mine" in files(root)[SETTINGS]
    assert not update(root, fragment(3)).edits
    assert files(root)["AGENTS.md"].startswith(b"mine\n") and b"mine" in files(root)[SETTINGS]
    assert {record.fragment_version for record in load_manifest(root).records} == {3}
    assert update(root, fragment(3)).is_empty


@pytest.mark.parametrize("seed", range(8))
def test_no_mix_of_edits_and_updates_loses_user_text(root, seed):
    chance, version, typed = random.Random(seed), 1, []
    update(root, fragment())
    for step in range(30):
        path = chance.choice(["AGENTS.md", RULE, HOOK, SETTINGS])
        action = chance.choice(["edit", "edit", "bump", "crlf", "update", "drop"])
        word, text = f"mine-{step}-", files(root).get(path, b"").decode()
        if action == "edit":
            if path == SETTINGS:
                data = json.loads(text or "{}")
                items = data.setdefault("hooks", {}).setdefault("Stop", [])
                items.append({"command": "own"})
                chance.choice([data, *items])[word] = True
                put(root, path, json.dumps(data, indent=4))
            else:
                lines = text.splitlines(keepends=True)
                lines.insert(chance.randint(0, len(lines)), word + "\n")
                put(root, path, "".join(lines))
            typed.append((path, word))
        elif action == "bump":
            version += 1
        elif action == "crlf" and text:
            put(root, path, text.replace("\r\n", "\n").replace("\n", "\r\n"))
        else:
            rendering = Rendering() if action == "drop" else fragment(version)
            try:
                update(root, rendering, chance.choice(["keep", "promote"]))
            except CltreeError as error:
                assert "by hand" in str(error)
                update(root, rendering)
            assert update(root, rendering).is_empty
            now = files(root)
            for place, word in typed:
                assert any(word.encode() in data for name, data in now.items() if place in name)
