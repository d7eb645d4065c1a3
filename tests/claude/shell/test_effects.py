import os
import subprocess
import sys

import pytest

from cltree.claude.shell import budget
from cltree.claude.shell.effects import effects_of
from cltree.claude.shell.model import Effects
from cltree.claude.shell.reads import reads_of

UNKNOWN = Effects(may_write_more=True, may_remove=True)


def named(effects, folder):
    return {os.path.relpath(path, folder) for path, _ in effects.writes}


@pytest.mark.parametrize(
    "command",
    [
        "",
        "sleep 6; ls -la | grep x 2>/dev/null >&2",
        'cat $(ls) "$UNSET" <a.py &>/dev/null',
        "find . -name '*.py' | xargs wc -l",
        "sed -n '/w x/p; s/e/w/g' a.py",
        "awk 'NR>1 && NR<5 {print $1}' a.py",
        "git status && git -C sub log -3 && git diff HEAD; git stash list; git clean -n",
        "git restore --staged a.py; git rm --cached a.py",
        "cltree turns list --json",
        "ruff check .; ruff format --check; python3 -m black --diff a.py; npx prettier -c .",
        "mkdir -p sub; touch sub; rm sub; chmod 755 sub",
        "echo 'rm a.py > b.py' # > c",
        "cat <<'E'\n$(rm a.py)\nE",
        "if [ -f a.py ]; then echo y; else echo n; fi",
        "source .venv/bin/activate; command -v rm; tar tf x.tar; gzip -c a.py",
        "curl -sSL http://example.invalid",
    ],
)
def test_writes_nothing(folder, command):
    assert not effects_of(command, str(folder)).may_write


@pytest.mark.parametrize(
    ("command", "paths"),
    [
        ("echo x > n 2>> m; ls &> o; : >| p", "n m o p"),
        ("cd sub && ls | sudo tee -a n ../m > o", "sub/n m sub/o"),
        ("(cd sub; touch n); touch m", "sub/n m"),
        ("mkdir d && cd d && touch n", "d d/n"),
        ("false && cd sub; touch n", "n"),
        ("echo x > link", "a.py"),
        ("rm link", "link"),
        ("ls\n\\rm a.py", "a.py"),
        ("sed -i.bak -e s/a/b/ *.py", "a.py b.py a.py.bak b.py.bak"),
        ("sed -i '' 's|a|b|g' a.py", "a.py"),
        ("perl -pi -e 's/a/b/g' a.py", "a.py"),
        ("gawk -i inplace '{print $1}' a.py", "a.py"),
        ("mv a.py n", "a.py n"),
        ("mv a.py b.py sub", "a.py b.py sub/a.py sub/b.py"),
        ("mkdir d; mv -t d a.py b.py", "d a.py d/a.py b.py d/b.py"),
        ("cp -r sub/. .", "e.py"),
        ("cp a.py{,.old}", "a.py.old"),
        ("rm -rf -- sub -x", "sub -x"),
        ("ln -s ../a.py sub", "sub/a.py"),
        ("chmod -x a.py; truncate -s 0 b.py; dd if=a.py of=n; sort -o m a.py", "a.py b.py n m"),
        (
            "curl -sSo n http://example.invalid; gzip a.py; tar czf t.tgz sub",
            "n a.py a.py.gz t.tgz",
        ),
        ("git rm b.py; git mv a.py sub", "a.py sub/a.py b.py"),
        ("git -C sub checkout HEAD -- e.py; git restore -s HEAD a.py", "sub/e.py a.py"),
        ("cd sub; git clean -fdx", "sub"),
        ("env -C sub A=1 timeout -s KILL 5 nohup time touch n", "sub/n"),
        ("bash -lc 'cd sub; touch n'; touch m", "sub/n m"),
        ('for f in *.py x; do touch "$f.n"; done', "a.py.n b.py.n x.n"),
        ("D=sub; export F='n m'; touch ${D}/o $F", "sub/o n m"),
        ('echo "$(rm a.py)" `rm b.py` <(touch n)', "a.py b.py n"),
        ("cat <<E > n && rm a.py\nx\nE\nrm b.py", "n a.py b.py"),
        ("npx -y prettier@3 --write a.py; python -m black -l 80 b.py", "a.py b.py"),
    ],
)
def test_writes_only_what_it_names(folder, command, paths):
    effects = effects_of(command, str(folder))
    assert named(effects, folder) == set(paths.split())
    assert not effects.may_write_more


@pytest.mark.parametrize(
    ("command", "paths", "may_remove"),
    [
        ("mkdir d; mv -t d a.py; mv b.py d", "d a.py d/a.py b.py d/b.py", True),
        ("git mv a.py sub; git rm b.py", "a.py sub/a.py b.py", True),
        ("sed -i s/x/y/ a.py && make test", "a.py", True),
        ("./cat a.py", "", True),
        ("find . -delete", "", True),
        ("ls | xargs -I{} rm {}", "", True),
        ("rm $UNSET/a.py", "", True),
        ("f=a.py; read f; rm $f", "", True),
        ("test -d x && cd sub; rm e.py", "", True),
        ("cd missing; rm a.py", "", True),
        ("f=a.py; while true; do rm $f; f=b.py; done", "", True),
        ("sed -n 'w n' a.py", "", True),
        ("awk '{print > \"n\"}' a.py", "", True),
        ("cat <<E\n`rm a.py`\nE", "", True),
        ("git pull; git checkout main", "", True),
        ("npm install left-pad", "package.json package-lock.json", True),
        ("uv sync", "uv.lock", True),
        ("echo x > $UNSET", "", False),
        ("tar xf t.tar; unzip z.zip; cp -a $X sub", "", False),
        ("patch a.py fix.diff", "a.py", False),
        ("uv run ruff check --fix a.py", "a.py", False),
    ],
)
def test_may_write_more(folder, command, paths, may_remove):
    effects = effects_of(command, str(folder))
    assert named(effects, folder) == set(paths.split())
    assert effects.may_write_more
    assert effects.may_remove == may_remove


@pytest.mark.parametrize("command", ["ruff format", "black .", "prettier -w '**/*.{py,x}'"])
def test_a_formatter_names_only_its_languages_files(folder, command):
    effects = effects_of(command, str(folder))
    assert effects.names(f"{folder}/sub/e.py")
    assert not effects.names(f"{folder}/c d.txt")


@pytest.mark.parametrize("command", ["reset --hard", "stash", "stash pop"])
def test_git_discards_work_in_the_whole_repository(folder, command):
    (folder / ".git").mkdir()
    effects = effects_of(f"git status; git {command}", str(folder / "sub"))
    assert named(effects, folder) == {"."}
    assert effects.git == ("status", command.split()[0])


@pytest.mark.parametrize(
    ("command", "is_server"),
    [
        *((one, True) for one in ("cd sub && npm run dev > log &", "npx vite", "next dev -p 1")),
        *((one, True) for one in ("uv run uvicorn a:b", "python3 -m http.server", "tsc --watch")),
        *((one, False) for one in ("vite build", "npm test", "echo --watch", "grep vite a.py")),
    ],
)
def test_servers(folder, command, is_server):
    assert effects_of(command, str(folder)).is_server == is_server


@pytest.mark.parametrize(
    "rest",
    [
        "'",
        "if then (",
        "\0",
        "\ud800 |",
        "x" * 600_000,
        "$(" * 5000 + "ls" + ")" * 5000,
        "ls;" * 100_000,
        "echo " + "{a,b}" * 40,
        "echo {1..99999999}",
        "x=ab;" + "x=$x$x;" * 60,
        "for i in 1 2 3 4; do " * 20 + "ls" + "; done" * 20,
        "while true; do " * 40 + "ls" + "; done" * 40,
    ],
    ids=lambda rest: ascii(rest[:20]),
)
def test_a_malformed_or_huge_command_is_unknown(folder, rest):
    command = f"cat a.py; rm b.py; {rest}"
    assert effects_of(command, str(folder)) == UNKNOWN
    assert reads_of(command, str(folder), (folder / "a.py").read_text(), succeeded=True) == []


def test_a_glob_over_too_many_files_is_unknown(folder, monkeypatch):
    monkeypatch.setattr(budget, "MAX_STEPS", 50)
    assert named(effects_of("rm */e.py", str(folder)), folder) == {"sub/e.py"}
    for number in range(50):
        (folder / f"{number}.log").touch()
    assert effects_of("rm */e.py", str(folder)) == UNKNOWN


def test_hooks_pay_for_no_slow_import():
    probe = "import sys, cltree.claude.shell.reads; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", probe], text=True).split()
    assert not {"regex", "dataclasses", "subprocess", "pydantic"} & set(loaded)


@pytest.mark.parametrize(
    ("command", "times"),
    [
        ("echo x > a.py", "all along"),
        ("./gen.py > a.py", "all along"),
        ("./gen.py 2>&1 | tee a.py", "all along"),
        ("./gen.py | tail -5 > a.py", "all along"),
        ("echo x > a.py; make", "first"),
        ("cat > a.py <<EOF\nx\nEOF\npython a.py", "first"),
        ("black . && make", "first"),
        ("make && black a.py && make", "first"),
        ("./gen.py > a.py && make", "between"),
        ("sleep 5; sed -i s/a/b/ a.py; make", "between"),
        ("black a.py", "throughout"),
        ("make && ruff format . && ruff check .", "last"),
        ("sed -i s/a/b/ a.py && npx eslint .", "first"),
        ("sed -i s/a/b/ a.py && grep -rn b /", "first"),
        ("make && git checkout -- .", "last"),
        ("tail -f log; rm a.py", "last"),
        ("sed -i s/a/b/ a.py; make; git checkout a.py", "first,last"),
    ],
)
def test_when_a_write_comes(tmp_path, command, times):
    (root := tmp_path.resolve()).joinpath("a.py").touch()
    assert effects_of(command, root).times_of(f"{root}/a.py") == set(times.split(","))
