"""The hub's commands, its policy and its logs."""

import json
from pathlib import Path

import pytest

from cltree.core.errors import CltreeError
from cltree.hub import api
from cltree.hub.journal import RUNS_KEPT, Journal
from cltree.hub.policy import read_policies
from cltree.hub.sync import SyncOptions, sync
from tests.hub.team import Clone, contents, git, untouched


def synced(user, **options):
    """In this process, which is quicker than the command."""
    result, failure = sync(user.root, SyncOptions(**options))
    assert failure is None
    return Clone(result.hub_path)


def set_policy(user, line):
    user.write({".cltree/config.toml": f"[hub]\n{line}\n"})


def test_without_a_hub_nothing_is_created(user, tmp_path):
    with untouched(tmp_path):
        assert api.standing(user.root) == ""
        assert api.standing(tmp_path) == ""
        for arguments in (
            ["status"],
            ["path"],
            ["run", "--no-sync", "--", "true"],
            ["pull"],
            ["remove"],
        ):
            done = user.hub(*arguments)
            assert (done.returncode, "no hub for main" in done.stderr) == (1, True)


def test_standing_follows_commits_fetches_and_conflicts(user, teammate):
    hub = synced(user)
    assert user.hub("path").stdout == f"{hub.root}\n"
    assert user.hub("status").stdout.startswith("in step\nlast sync: ok")
    teammate.push({"a.txt": "theirs\n", "b.txt": "theirs\n"})
    user.git("fetch", "-q")
    assert api.standing(user.root) == "behind"
    synced(user)
    assert api.standing(user.root) == api.standing(hub.root) == "in step"
    user.commit({"a.txt": "mine\n", "b.txt": "mine\n"})
    assert api.standing(user.root) == "behind"
    with pytest.raises(CltreeError, match=r"conflict with origin/main in a\.txt, b\.txt"):
        api.sync_for_use(user.root)
    report = json.loads(user.hub("status", "--json").stdout)
    assert (report["status"], report["standing"]) == ("conflict", "conflict: a.txt, b.txt")
    refused = user.hub("run", "--no-sync", "--", "touch", "ran")
    assert (refused.returncode, "last sync was not ok" in refused.stderr) == (1, True)
    assert not (hub.root / "ran").exists()


def test_run_is_in_the_projects_folder_and_returns_the_status(user):
    user.commit({"part/x.txt": "x\n"})
    folder = api.sync_for_use(user.root / "part")
    assert folder == synced(user).root / "part"
    done = user.hub("run", "-p", "part", "--", "sh", "-c", 'pwd; echo "$1"; exit 7', "-", "--json")
    assert (done.returncode, done.stdout) == (7, f"{folder}\n--json\n")
    assert "cannot run no-such-program" in user.hub("run", "--", "no-such-program").stderr
    assert user.hub("run").returncode == 2


def test_a_hub_in_use_or_with_work_opens_as_it_is(user, capsys):
    hub = synced(user)
    before = hub.head()
    user.commit({"a.txt": "later\n"})
    with api.using(user.root):
        assert "in use" in user.sync(status="failed")["error"]
        assert "in use" in user.hub("remove", "--force").stderr
        assert api.sync_for_use(user.root) == hub.root
    hub.write({"b.txt": "work\n"})
    assert api.sync_for_use(user.root) == hub.root
    assert capsys.readouterr().err.count("without a sync") == 2
    assert (hub.head(), hub.read("b.txt")) == (before, "work\n")
    assert api.standing(user.root) == "behind"


def test_pull_from_inside_the_hub_adds_a_branch_and_frees_the_sync(user):
    hub = synced(user)
    made = hub.commit({"new.txt": "made in the hub\n"})
    assert "this is a hub" in hub.hub("commit", "--allow-empty", "-m", "x").stderr
    before = contents(user.root)
    (branch,) = json.loads(hub.hub("pull", "--json").stdout)["branches"]
    assert user.git("rev-parse", branch["name"]) == branch["sha"] == made
    after = contents(user.root)
    assert before.items() <= after.items()
    assert all(name.startswith(".git/") for name in after.keys() - before.keys())
    assert "no commit that you lack" in user.hub("pull").stdout
    assert sync(hub.root, SyncOptions())[0].hub_path == str(hub.root)
    assert hub.head() == user.head()


@pytest.mark.parametrize("work", ["stash", "branch"])
def test_work_that_a_sync_leaves_alone_stops_remove(user, work):
    hub = synced(user)
    if work == "stash":
        hub.write({"a.txt": "work\n"})
        hub.git("stash", "-q")
    else:
        hub.git("switch", "-qc", "branch")
        hub.commit({"a.txt": "work\n"})
        hub.git("switch", "-q", "main")
    synced(user)
    assert f"on {work}" in user.hub("remove").stderr
    assert hub.git("show", f"{work}:a.txt") == "work"
    assert user.hub("remove", "--force").returncode == 0
    assert (hub.root.exists(), api.standing(user.root)) == (False, "")


def test_an_ignored_file_is_not_overwritten(user):
    user.commit({".gitignore": "local.cfg\n"})
    hub = synced(user)
    hub.write({"local.cfg": "made in the hub\n"})
    user.commit({".gitignore": "", "local.cfg": "committed\n"})
    assert "local.cfg" in sync(user.root, SyncOptions())[0].error
    assert hub.read("local.cfg") == "made in the hub\n"
    assert synced(user, force=True).read("local.cfg") == "committed\n"


def test_commit_runs_the_users_hooks_and_then_syncs(user):
    user.write({"a.txt": "new\n", ".git/hooks/commit-msg": '#!/bin/sh\ngrep -q Good "$1"\n'})
    (user.root / ".git/hooks/commit-msg").chmod(0o755)
    user.guarded = ()
    assert user.hub("commit", "-am", "Bad").returncode == 1
    assert api.standing(user.root) == ""
    result = json.loads(user.hub("commit", "--json", "-a", "-m", "Good").stdout)
    (commit,) = result["applied_commits"]
    assert (commit["sha"], commit["message"]) == (user.head(), "Good")
    assert result["changed_files"] == ["a.txt"]
    assert Clone(result["hub_path"]).read("a.txt") == "new\n"


@pytest.mark.parametrize(
    ("rule", "allowed", "refused"),
    [
        ('allowed_extensions = [".py", ""]', {"x.PY": "", "Makefile": ""}, {"src/x.exe": ""}),
        ('excluded_folders = ["gen", "/out"]', {"gens/x": "", "s/out/x": ""}, {"s/gen/x": ""}),
        ("largest_change = 100", {"x": "x" * 60}, {"large": "y" * 60, "small": "z" * 50}),
    ],
)
def test_the_policy_names_the_commit_the_file_and_the_rule(user, teammate, rule, allowed, refused):
    teammate.push({"gen/theirs.bin": "x" * 500})
    set_policy(user, rule)
    user.commit(allowed)
    hub = synced(user)
    before, guilty = hub.head(), user.commit(refused)
    user.git("rm", "-q", *refused)
    user.commit({})
    result, _ = sync(user.root, SyncOptions())
    assert (result.status, hub.head()) == ("failed", before)
    assert f"{guilty[:7]} is refused: {next(iter(refused))} " in result.error
    assert f"hub.{rule.split()[0]}" in result.error


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        ("largest_chnage = 1", "did you mean largest_change"),
        ('largest_change = "1 MB"', "a number of bytes"),
        ('allowed_extensions = ".py"', "a list of strings"),
        ('allowed_extensions = ["*.py"]', "is a pattern"),
        ('excluded_folders = ["../x"]', "would match nothing"),
        ('excluded_folders = ["secret "]', "ends with a space"),
    ],
)
def test_a_broken_policy_is_named(tmp_path, line, cause):
    set_policy(Clone(tmp_path), line)
    with pytest.raises(CltreeError, match=rf"config\.toml: .*{cause}"):
        read_policies(tmp_path, Path())


def test_a_snapshot_is_compared_with_the_last_and_the_run_is_logged(user):
    synced(user, snapshot=True)
    user.git("rm", "-q", "b.txt")
    user.commit({"a.txt": "new\n", "d.txt": "d\n"})
    result = user.sync("--snapshot")
    assert result["snapshot"] == {"added": ["d.txt"], "removed": ["b.txt"], "changed": ["a.txt"]}
    logs = Path(result["log_path"])
    assert "fetching origin/main" in (logs / "run.log").read_text()
    audit = [json.loads(line) for line in (logs / "audit.jsonl").read_text().splitlines()]
    assert {"fetch", "read-tree", "status"} <= {entry["command"][1] for entry in audit}
    assert any(user.head() in entry["stdout"] for entry in audit)


def test_only_the_newest_logs_are_kept(tmp_path):
    journals = [Journal() for _ in range(RUNS_KEPT + 3)]
    for journal in journals:
        journal.open(tmp_path / "logs")
    assert set((tmp_path / "logs").iterdir()) == {journal.folder for journal in journals[3:]}


def test_a_newer_result_is_refused_unchanged(user):
    folder = synced(user).root.parent.parent
    (folder / "result.json").write_text('{"version": 2}')
    user.commit({"a.txt": "new\n"})
    with untouched(folder):
        assert "needs a newer cltree" in user.sync(status="failed")["error"]
        assert "needs a newer cltree" in user.hub("remove", "--force").stderr
    assert api.standing(user.root) == "failed"


def test_a_partial_clone_gets_the_files_that_it_lacks(remote, teammate):
    git(remote, "config", "uploadpack.allowFilter", "true")
    teammate.push({"deep/d.txt": "d\n"})
    user = Clone.of(remote.as_uri(), remote.parent / "partial", "--filter=blob:none", "--sparse")
    user.commit({"a.txt": "mine\n"})
    teammate.push({"b.txt": "theirs\n"})
    hub = synced(user)
    assert [hub.read(n) for n in ("a.txt", "b.txt", "deep/d.txt")] == ["mine\n", "theirs\n", "d\n"]
