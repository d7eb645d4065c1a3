"""Each command runs in real Bash, and its real output is what `reads_of` gets."""

import os
import subprocess

import pytest

from cltree.claude.shell.reads import reads_of
from tests.needs import need_program

ALL = None


def run(command, folder):
    done = subprocess.run(
        [need_program("bash"), "-c", command],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
    )
    return done.stdout.decode(errors="replace").strip(), done.returncode == 0


def known(command, folder, output=None, *, written=False):
    real, succeeded = run(command, folder) if output is None else (output, True)
    return {
        os.path.relpath(shown.path, folder): shown.lines
        for shown in reads_of(command, str(folder), real, succeeded=succeeded)
        if shown.is_written == written
    }


@pytest.mark.parametrize(
    ("command", "lines"),
    [
        *(
            (f"{viewer} a.py", ALL)
            for viewer in ("cat", "cat -n", "cat -bs", "nl", "tac", "cat --")
        ),
        *((f"{viewer} a.py", ALL) for viewer in ("nl -ba -w3 -s' '", "awk 1", "sed ''", "cat <")),
        ("/bin/cat ./sub/../'a'.p\\y 2>/dev/null", ALL),
        ("cat link missing", ALL),
        ("<a.py cat >&2", ALL),
        ("cd sub && cat ../a.py 2>&1 | tee /dev/null", ALL),
        ('f=a; timeout 5 env X=1 cat "$f.py"', ALL),
        ("bash -c 'cat a.py'; exit 3", ALL),
        ("(cd sub; ls); cat a.*", ALL),
        ("[ -f a.py ] && cat a.py || echo none", ALL),
        ("if true; then cat a.py; fi", ALL),
        ("set -e\necho ---\ncat \\\n a.py # all\nls", ALL),
        ("printf 'a: '; cat a.py; chmod +x a.py", ALL),
        ("head a.py; tail a.py", ALL),
        ("head a.py", [(1, 10)]),
        ("head -3<a.py", [(1, 3)]),
        ("head -n -18 a.py", [(1, 2)]),
        ("head -c 30 a.py", [(1, 2)]),
        ("tail --lines=2 a.py", [(19, 20)]),
        ("tail -n +18 a.py", [(18, 20)]),
        ("sed -n '2,4p;9p;19,$p' a.py", [(2, 4), (9, 9), (19, 20)]),
        ("sed -n -e '/line 5/,/line 7/p' -e '11,+1p' a.py", [(5, 7), (11, 12)]),
        ("sed -n '3{p;q}' a.py", [(3, 3)]),
        ("sed 3q a.py", [(1, 3)]),
        ("sed '3,$d' a.py", [(1, 2)]),
        ("awk 'NR>=3 && NR<=5' a.py", [(3, 5)]),
        ("awk 'NR==3,NR==5 {print NR\": \"$0}' a.py", [(3, 5)]),
        ("awk '/line 19/,/none/ { printf \"%4d  %s\\n\", NR, $0 }' a.py", [(19, 20)]),
        ("cat a.py | head -5", [(1, 5)]),
        ("nl -ba a.py | sed -n 5,9p", [(5, 9)]),
        ("head -15 a.py | tail -5", [(11, 15)]),
        ("(cat a.py; cat b.py) | head -2", [(1, 2)]),
        ("grep 'line 2' a.py", [(2, 2), (20, 20)]),
        ("grep -n 'line 5\\|line 7' a.py", [(5, 5), (7, 7)]),
        ("egrep -in -B1 -A2 'LINE (5|15);' a.py", [(4, 7), (14, 17)]),
        ("grep -rn -C1 'a.py line 9' .", [(8, 10)]),
        ("grep -r 'a.py line 1' --include='*.py' | head -2", [(1, 1), (10, 10)]),
        ("cat -n a.py | grep -w 7", [(7, 7)]),
        ("cat a.py; echo more >> a.py", [(1, 20)]),
        ("sed -i 1d a.py; head -2 a.py", [(1, 2)]),
    ],
)
def test_lines_that_were_printed_are_read(folder, command, lines):
    assert known(command, folder) == {"a.py": lines}


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("cat *.py", {"a.py": ALL, "b.py": ALL}),
        ('cat "c d.txt" empty', {"c d.txt": ALL, "empty": ALL}),
        ("cd sub && cat e.py && cat ../empty; ls", {"sub/e.py": ALL, "empty": ALL}),
        ("head -2 {a,b}.py", {"a.py": [(1, 2)], "b.py": [(1, 2)]}),
        (
            'for f in *.py; do echo "# $f"; tail -1 $f; done | cat',
            {"a.py": [(20, 20)], "b.py": [(20, 20)]},
        ),
        ("cat a.py b.py | sed -n 20,21p", {"a.py": [(20, 20)], "b.py": [(1, 1)]}),
        ("grep -A1 'line 3' a.py b.py", {"a.py": [(3, 4)], "b.py": [(3, 4)]}),
        ("git init -q; git add sub; git grep -n 'line 3'", {"sub/e.py": [(3, 3)]}),
        ("cat a.py b.py; sed -i 1d a.py", {"b.py": ALL}),
        ("cat a.py && cat b.py > out", {"a.py": ALL}),
    ],
)
def test_several_files(folder, command, files):
    assert known(command, folder) == files


@pytest.mark.parametrize(
    "command",
    [
        *(f"grep -{flag} line a.py" for flag in "lcqoL"),
        *(f"cat a.py {rest}" for rest in ("> b.py", "| wc -l", ">/dev/null", "&>x", "| cut -c1-9")),
        *(f"{program} a.py" for program in ("wc", "ls", "echo cat", "sed -i s/1/2/", "touch")),
        "false && cat a.py empty",
        "true || cat a.py",
        "x=$(cat a.py)",
        "awk '{print $1}' a.py",
        "sed s/line/row/ a.py",
        "cat a.py; sed -i 20d a.py",
        "cat a.py; echo new > a.py",
        "{ cat a.py; } > out",
        "exec >/dev/null; cat a.py empty",
        "cat 'a.*'",
        "cat a.py 'unclosed",
        "cat() { :; }; cat a.py",
        "mkfifo pipe; timeout 0.01 cat pipe; head -c0 /dev/zero",
    ],
)
def test_no_read(folder, command):
    assert known(command, folder) == {}


@pytest.mark.parametrize(
    "command", ["[ -f no ] && cat twin; cat a.py", "cat a.py; [ -f no ] && head -3 twin; true"]
)
def test_one_files_text_does_not_vouch_for_its_twin(folder, command):
    (folder / "twin").write_text((folder / "a.py").read_text())
    assert known(command, folder) == {"a.py": ALL}


@pytest.mark.parametrize(
    ("cut", "files"),
    [
        (lambda text: text[:45], {"a.py": [(1, 3)]}),
        (lambda text: f"Output too large.\nPreview:\n{text[:60]}\n...", {"a.py": [(1, 4)]}),
        (
            lambda text: f"{text[:30]}\n... [cut] ...\n{text[-35:]}",
            {"a.py": [(1, 2)], "b.py": [(19, 20)]},
        ),
        (lambda text: "Command running in background", {}),
    ],
)
def test_only_what_survives_a_cut_is_read(folder, cut, files):
    command = "cat a.py b.py"
    assert known(command, folder, cut(run(command, folder)[0])) == files


@pytest.mark.parametrize(
    "content",
    [
        b"\n\n  x\n\ny  \n\n",
        b"x\r\ny\r\n",
        b"\xef\xbb\xbfx\ny",
        b"caf\xe9\n\x0cy\n",
        b"\n",
        b"x\nx\n",
    ],
)
@pytest.mark.parametrize("command", ["cat odd a.py", "cat a.py; cat -n odd", "cat odd a.py | cat"])
def test_files_as_users_save_them(folder, content, command):
    (folder / "odd").write_bytes(content)
    assert known(command, folder) == {"odd": ALL, "a.py": ALL}


@pytest.mark.parametrize(
    ("command", "output", "files"),
    [
        ("rg 'line \\d;' -m1 a.py", "a.py line 1;", {"a.py": [(1, 1)]}),
        (
            "rg -n -tpy 'line 3'",
            "sub/e.py:3:sub/e.py line 3;\na.py:3:a.py line 3;",
            {"sub/e.py": [(3, 3)], "a.py": [(3, 3)]},
        ),
        ("rg -l line", "a.py", {}),
        ("bat -p -r 2:3 a.py", "a.py line 2;\na.py line 3;", {"a.py": [(2, 3)]}),
        ("less a.py | head -1", "a.py line 1;", {"a.py": [(1, 1)]}),
    ],
)
def test_programs_that_may_not_be_installed(folder, command, output, files):
    assert known(command, folder, output) == files


@pytest.mark.parametrize(
    ("command", "files"),
    [
        ("cat > n <<'E'\n\n  $x `y`\nE\nchmod +x n", {"n": ALL}),
        ("mkdir -p d && cat <<E > d/n && false\n\\$x\nE", {"d/n": ALL}),
        ("cat <<-E | tee n >/dev/null\n\tx\n\tE", {"n": ALL}),
        ("echo x > a.py; echo -e 'y\\nz' >> a.py", {"a.py": ALL}),
        ("printf '%s\\n' x y >> a.py", {"a.py": [(21, 22)]}),
        ("{ echo x; echo y; } | tee -a link n", {"a.py": [(21, 22)], "n": ALL}),
        ("cat > n <<'E'\n\\title{x}\n\\é\nE", {"n": ALL}),
        (": > a.py", {"a.py": ALL}),
        ("cp a.py n; printf x >> n; echo y >> n", {"n": [(21, 21)]}),
        ("cat b.py > n; echo x >> n", {"n": [(21, 21)]}),
        ("cat > n <<E\n$(date)\nE", {}),
        ("echo $RANDOM > n", {}),
        ("cat a.py > n", {}),
        ("echo x > n; sed -i s/x/y/ n", {}),
        ("false && echo 'a.py line 20;' >> a.py", {}),
    ],
)
def test_lines_that_the_model_spelled_out(folder, command, files):
    assert known(command, folder, written=True) == files


def test_a_pattern_that_backtracks_without_end_is_no_read(folder):
    (folder / "long").write_text("a" * 100 + "\n")
    assert known("grep -E '^(a|aa)+(a|aa)+\\1[^a]' long", folder, "a" * 100) == {}
