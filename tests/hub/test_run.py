"""A pass in the hub is true."""

import contextlib
import json
import os
import pty
import signal
import subprocess
import sys
from pathlib import Path

import psutil
import pytest

from cltree.core.state import state_dir
from cltree.hub.running import LOG_LIMIT_BYTES, run_isolated
from cltree.settings.file import settings_path
from tests.hub.team import CLTREE, Clone, contents, untouched
from tests.needs import need_program


def run(user, script, *flags, status=0, **options):
    done = user.hub("run", *flags, "--", "sh", "-ec", script, **options)
    assert done.returncode == status, done.said
    return done


def activated(folder, **variables):
    return os.environ | {"PATH": f"{folder}{os.pathsep}{os.environ['PATH']}", **variables}


def set_aside(name):
    return [path.read_text() for path in Path(state_dir()).glob(f"hubs/*/*/aside-*/{name}")]


# The smallest build backend, so that pip needs no network.
BACKEND = """
import os, zipfile

def build_editable(folder, config_settings=None, metadata_directory=None):
    with zipfile.ZipFile(f"{folder}/shop-1-py3-none-any.whl", "w") as wheel:
        wheel.writestr("shop.pth", os.path.abspath("src"))
        for name, text in {
            "METADATA": "Metadata-Version: 2.1\\nName: shop\\nVersion: 1\\n",
            "WHEEL": "Wheel-Version: 1.0\\nRoot-Is-Purelib: true\\nTag: py3-none-any\\n",
            "entry_points.txt": "[console_scripts]\\ncheck-shop = cart:check\\n",
            "RECORD": "",
        }.items():
            wheel.writestr(f"shop-1.dist-info/{name}", text)
    return "shop-1-py3-none-any.whl"
"""
PYPROJECT = '[build-system]\nrequires = []\nbuild-backend = "backend"\nbackend-path = ["."]\n'
INSTALL = "pip install -q --no-index --disable-pip-version-check --no-build-isolation -e ."


@pytest.mark.parametrize("where", ["project/.venv", "elsewhere"])
def test_an_editable_install_is_tested_on_the_hubs_copy(user, teammate, where):
    files = {"pyproject.toml": PYPROJECT, "backend.py": BACKEND, "src/prices.py": "TAX = 1\n"}
    teammate.push(files | {".gitignore": ".venv\n__pycache__\n"})
    user.git("pull", "-q")
    cart = "import prices\ndef check():\n    assert prices.{} == 1\n"
    user.commit({"src/cart.py": cart.format("TAX"), "check.py": "import cart; cart.check()\n"})
    venv = user.root.parent / where
    subprocess.run([sys.executable, "-m", "venv", venv], check=True)
    env = activated(venv / "bin", VIRTUAL_ENV=str(venv))
    env.pop("PYTHONPATH", None)
    subprocess.run(f"{INSTALL} && check-shop", shell=True, cwd=user.root, env=env, check=True)
    teammate.push({"src/prices.py": "VAT = 1\n"})

    for script in ("python check.py", "check-shop"):
        assert "no attribute 'TAX'" in run(user, f"{script} 2>&1 | tail -1", env=env).stdout
    run(user, "python check.py 2>/dev/null", status=1, env=env)
    inactive = env | {"PATH": os.environ["PATH"], "VIRTUAL_ENV": "", "PYTHON": f"{venv}/bin/python"}
    by_path = (
        f"{venv}/bin/check-shop",
        f". {venv}/bin/activate; python check.py",
        "$PYTHON check.py",
    )
    inactive["VENV"], by_path = str(venv), (*by_path, "$VENV/bin/python check.py")
    for script in by_path * (not venv.is_relative_to(user.root)):
        assert "no attribute 'TAX'" in run(user, f"{script} 2>&1 | tail -1", env=inactive).stdout

    user.commit({"src/cart.py": cart.format("VAT") + "# Fixed\n"})
    with untouched(venv):
        run(user, "python check.py; check-shop", "--setup", INSTALL, env=env)


def test_a_program_that_npm_linked_is_the_hubs(user, teammate, tmp_path):
    need_program("npm")
    package = {"name": "shop", "version": "1.0.0", "bin": {"shop": "shop.js"}}
    program = "#!/usr/bin/env node\nconsole.log({!r}, process.argv[2])\n"
    user.write({"package.json": json.dumps(package), "shop.js": program.format("committed")})
    env = activated(tmp_path / "npm/bin", npm_config_prefix=str(tmp_path / "npm"))
    subprocess.run(["npm", "link", "--offline", "--no-audit"], cwd=user.root, env=env, check=True)
    run(user, "shop 2>/dev/null", status=127, env=env)
    user.git("add", "package.json", "shop.js")
    user.git("commit", "-qm", "shop")
    user.write({"shop.js": program.format("uncommitted")})
    assert run(user, "shop 'a b'", env=env).stdout == "committed a b\n"


def test_an_npm_workspace_is_tested_on_the_hubs_copy(user, teammate):
    need_program("npm")
    root = {"name": "shop", "workspaces": ["packages/*"], "scripts": {"test": "check-shop"}}
    cart = {"name": "cart", "version": "1.0.0", "bin": {"check-shop": "check.js"}}
    teammate.push(
        {
            ".gitignore": "node_modules\n",
            "package.json": json.dumps(root),
            "packages/prices/package.json": '{"name": "prices", "version": "1.0.0"}',
            "packages/prices/index.js": "exports.tax = 1",
        }
    )
    user.git("pull", "-q")
    check = "#!/usr/bin/env node\nprocess.exit(require('prices').{} === 1 ? 0 : 9)\n"
    user.write({"packages/cart/package.json": json.dumps(cart)})
    user.write({"packages/cart/check.js": check.format("tax")})
    env = activated(user.root / "node_modules/.bin", npm_config_update_notifier="false")
    install = "npm install --offline --no-audit --no-fund"
    subprocess.run(f"{install} && check-shop", shell=True, cwd=user.root, env=env, check=True)
    user.commit({})
    teammate.push({"packages/prices/index.js": "exports.vat = 1"})

    run(user, "check-shop", status=127, env=env)
    run(user, "npm test", "--setup", install, status=9, env=env)
    user.commit({"packages/cart/check.js": check.format("vat")})
    run(user, "check-shop", "--setup", install, env=env)


def test_no_variable_leads_back(user, tmp_path):
    (tmp_path / "link").symlink_to(user.root)
    given = {"PYTHONPATH": f"{tmp_path}/link/src", "NODE_OPTIONS": f"-r {user.root}/x.js"}
    given |= {"GIT_INDEX_FILE": f"{user.root}/.git/index", "KEPT": f"{user.root}-other"}
    given["KEPT"] += f":/opt{user.root}"
    seen = run(user, "env", env=activated(user.root / "bin", **given)).stdout.splitlines()
    assert [line for line in seen if str(user.root) in line] == [f"KEPT={given['KEPT']}"]
    assert f"PYTHONPATH={user.synced().root}/src" in seen


def test_a_worktree_does_not_reach_the_main_checkout_through_a_shim(user, tmp_path):
    python = tmp_path / "pyenv/versions/3"
    subprocess.run([sys.executable, "-m", "venv", "--without-pip", python], check=True)
    (next(python.glob("lib/*/site-packages")) / "shop.pth").write_text(f"{user.root}/src\n")
    Clone(tmp_path).write({"pyenv/shims/python3": f'#!/bin/sh\nexec {python}/bin/python3 "$@"\n'})
    (tmp_path / "pyenv/shims/python3").chmod(0o755)
    user.commit({"src/cart.py": "print('main')"})
    user.git("worktree", "add", "-q", tmp_path / "fix")
    (fix := Clone(tmp_path / "fix")).commit({"src/cart.py": "print('fix')"})
    assert run(fix, "python3 -m cart", env=activated(tmp_path / "pyenv/shims")).stdout == "fix\n"


def test_a_run_syncs_first_and_names_the_commits(user, teammate):
    user.synced()
    mine, theirs = user.commit({"a.txt": "mine\n"}), teammate.push({"b.txt": "theirs\n"})
    stale = run(user, "cat a.txt b.txt", "--no-sync")
    assert stale.stdout == "a\nb\n" and f"you are at {mine[:7]}" in stale.stderr
    assert run(user, "cat a.txt b.txt", "--offline").stdout == "mine\nb\n"
    done = run(user, "cat a.txt b.txt; exit 4", status=4)
    assert done.stdout == "mine\ntheirs\n"
    assert done.stderr.endswith(f"status 4 on your {mine[:7]} with origin/main at {theirs[:7]}\n")


def test_a_run_that_cannot_sync_refuses(user, teammate):
    user.synced()
    user.commit({"a.txt": "mine\n"})
    teammate.push({"a.txt": "theirs\n"})
    done = run(user, "echo ran", status=1)
    assert not done.stdout and "conflict with origin/main in a.txt" in done.stderr


def test_a_second_run_shares_a_hub_only_while_that_is_current(user, teammate):
    with started(user, "echo 1; cat"):
        run(user, "true")
        teammate.push({"b.txt": "theirs\n"})
        assert "in use" in run(user, "true", status=1).stderr


@pytest.mark.parametrize("is_pushed", [True, False])
def test_onto_meets_another_branch(user, teammate, is_pushed):
    user.git("checkout", "-qb", "feature")
    user.commit({"a.txt": "mine\n"})
    if is_pushed:
        user.git("push", "-qu", "origin", "feature")
    theirs = teammate.push({"b.txt": "theirs\n"})
    assert run(user, "cat a.txt b.txt", "--onto", "main").stdout == "mine\ntheirs\n"
    assert user.sync("--onto", "main")["remote_head_sha"] == theirs
    assert "origin/mian is not on the remote" in run(user, ":", "--onto=mian", status=1).stderr
    assert "a branch's name" in run(user, ":", "--onto=*", status=1).stderr


def test_what_a_run_left_is_set_aside_and_a_persons_work_is_not(user):
    user.commit({".gitignore": "built\n"})
    run(user, "echo 1 > a.txt; rm b.txt; mkdir out; echo 2 > out/x; echo 3 > built; git add a.txt")
    user.commit({".gitignore": "", "built": "committed\n"})
    assert run(user, "git status -s; cat a.txt b.txt built").stdout == "a\nb\ncommitted\n"
    assert [set_aside(name) for name in ("a.txt", "out/x", "built")] == [["1\n"], ["2\n"], ["3\n"]]

    run(user, "echo release > a.txt; git commit -qam Release")
    assert run(user, "cat a.txt").stdout == "a\n"
    assert "created branch hub-aside-" in user.synced().hub("pull").stdout

    user.synced().write({"a.txt": "work\n"})
    assert "work of its own: a.txt" in run(user, "true", status=1).stderr
    assert run(user, "cat a.txt", "--no-sync").stdout == "work\n"


def test_listed_files_are_copied_and_stay_out_of_logs(user, tmp_path):
    (tmp_path / "outside").write_text("outside")
    user.commit({".gitignore": ".env\n*.key\n", ".worktreeinclude": ".env\n*.key\nnew\n../*\n"})
    user.write({".env": "first-secret", "new": "not ignored"})
    (user.root / "link.key").symlink_to(tmp_path / "outside")
    assert run(user, "cat .env; test ! -e link.key; test ! -e new").stdout == "first-secret"
    user.write({".env": "second-secret"})
    assert run(user, "cat .env").stdout == "second-secret"
    logs = contents(Path(user.sync()["log_path"]).parent)
    assert logs and not any(b"-secret" in text for _, text in logs.values())
    (user.root / ".env").unlink()
    run(user, "test ! -e .env")


def test_setup_runs_when_it_or_a_lock_file_is_new(user):
    def count(setup="echo noise; echo >> packages"):
        return len(run(user, "cat packages", "--setup", setup).stdout)

    assert count() == 1
    user.commit({"a.txt": "mine\n"})
    assert count() == 1
    user.commit({"part/uv.lock": "1"})
    assert (count(), count("echo >> packages")) == (2, 3)
    for _ in range(2):
        done = run(user, "echo ran", "--setup", "echo no luck; exit 5", status=1)
        assert not done.stdout and "status 5: no luck" in done.stderr


def test_only_the_users_settings_name_commands(user):
    commands = 'setup = "echo saved > made"\ncheck = "cat made"\n'
    Path(settings_path()).parent.mkdir(parents=True, exist_ok=True)
    Path(settings_path()).write_text(f'[projects."{user.root}"]\n{commands}')
    assert user.hub("run").stdout == "saved\n"
    Path(settings_path()).write_text(f'[projects."{user.root}"]\ncheck = 1\n')
    assert "must be a command, not 1" in user.hub("run").stderr
    Path(settings_path()).unlink()
    user.commit({".cltree/config.toml": '[hub]\nsetup = "touch cloned"\n'})
    hub = Clone(user.hub("path").stdout.strip())
    user.hub("run", "--", "true")
    assert not (hub.root / "cloned").exists()


@contextlib.contextmanager
def started(user, script):
    """The run, and the process whose id the script prints."""
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    command = [CLTREE, "hub", "run", "--", "sh", "-c", script]
    with subprocess.Popen(command, cwd=user.root, start_new_session=True, **pipes) as process:
        yield process, psutil.Process(int(process.stdout.readline()))


@pytest.mark.skipif(sys.platform != "linux", reason="only Linux lets a process adopt daemons")
@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_an_interrupted_run_leaves_no_process_and_is_no_pass(user, number):
    script = "trap 'exit 0' INT TERM; touch left; (setsid sleep 600 & echo $!); sleep 600 & wait"
    with started(user, script) as (process, daemon):
        process.send_signal(number)
        said = process.communicate(timeout=60)[1]
    assert process.returncode in (128 + number, -signal.SIGKILL) and b"passed" not in said
    assert not daemon.is_running()
    run(user, "test ! -e left")


def test_tokens_are_masked_in_every_log(user):
    token = "ghp_" + "Q7w" * 12
    user.write({"new.txt": "new\n"})
    user.git("add", ".")
    user.git("commit", "-qm", f"Use {token}")
    done = run(user, "true", "--setup", f"echo got {token}; exit 3", status=1)
    assert "got ***" in done.said and token not in done.said
    logs = [
        path for path in Path(state_dir()).rglob("*") if path.suffix in (".log", ".jsonl", ".json")
    ]
    assert {"setup.log", "audit.jsonl", "result.json"} <= {path.name for path in logs}
    assert not [path for path in logs if token.encode() in path.read_bytes()]


def test_a_log_keeps_the_end_of_any_output(user, tmp_path):
    script = f"yes | head -c {3 * LOG_LIMIT_BYTES}; echo the end >&2; exit 3"
    log = tmp_path / "log"
    assert run_isolated(str(user.root), str(tmp_path), ["sh", "-c", script], str(log)) == 3
    text = log.read_bytes()
    assert len(text) <= LOG_LIMIT_BYTES
    assert text.startswith(b"[earlier output") and text.endswith(b"y\nthe end\n")


def test_a_command_has_the_terminal_and_may_outlast_ctrl_c(user):
    script = "trap 'echo caught' INT; echo ready; until read line; do :; done; echo got $line"
    process, terminal = pty.fork()
    if not process:
        os.chdir(user.root)
        os.execv(CLTREE, [CLTREE, "hub", "run", "--", "sh", "-c", script])
    seen = b""
    for keys, answer in ((b"", b"ready"), (b"\x03", b"caught"), (b"x\n", b"interrupted on")):
        os.write(terminal, keys)
        while answer not in seen:
            seen += os.read(terminal, 1000)
    assert os.waitstatus_to_exitcode(os.waitpid(process, 0)[1]) == 130 and b"got x" in seen
    os.close(terminal)


def test_a_path_in_the_command_leads_to_the_hubs_copy(user, teammate):
    teammate.push({"a.txt": "theirs\n"})
    (link := user.root.parent / "link").symlink_to(user.root)

    assert user.hub("run", "--", "cat", str(user.root / "a.txt")).stdout == "theirs\n"
    assert run(user, f"cd {link} && cat a.txt").stdout == "theirs\n"


def test_a_path_in_the_setup_leads_to_the_hubs_copy(user):
    run(user, "test -e made", "--setup", f"touch {user.root}/made")

    assert not (user.root / "made").exists()


def test_a_script_is_not_given_a_path_that_its_shell_would_split(user, tmp_path):
    env = os.environ | {"CLTREE_STATE_DIR": str(tmp_path / "my state")}

    assert "use a relative path" in run(user, f"rm -r {user.root}/x", status=1, env=env).stderr
    assert user.hub("run", "--", "cat", str(user.root / "a.txt"), env=env).stdout == "a\n"


def test_a_run_without_a_sync_says_that_the_hub_was_edited(user):
    hub = user.synced()
    assert "uncommitted" not in run(user, "true", "--no-sync").stderr
    hub.write({"a.txt": "edited\n"})

    assert "it has uncommitted changes" in run(user, "true", "--no-sync").stderr
