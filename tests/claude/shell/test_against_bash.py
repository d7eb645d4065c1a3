"""Generated commands run in real Bash, and what was told of them is checked against the facts."""

import os
import random
import subprocess

import pytest

from cltree.claude.shell.effects import effects_of
from cltree.claude.shell.reads import reads_of
from tests.needs import need_program

FILES = ["a.py", "b.py", "c d.txt", "sub/a.py", "sub/e.py"]
NAMES = ["a.py", "b.py", "'c d.txt'", "c\\ d.txt", "sub/a.py", "e.py", "*.py", "{a,b}.py", "link"]
NAMES += ["$f", '"$f"', "n", "sub", "./sub/*"]
VIEWERS = """cat|cat -n|nl -ba|tac|head -N|head -n -N|head -c N0|tail -N|tail -n +N|sed -n N,Np
    |sed -n '/line N/,+2p'|sed Nq|sed N,Nd|awk 'NR>N'|awk NR==N,NR==N|grep 'line N'|grep -v N
    |grep -nC1 'N;'|grep -rn -m2 N|grep -c N|grep -l N|wc -l|cut -c1-N|sort"""
WRITERS = """rm F|rm -rf F|mv F F|cp F F|cp -r F F|touch F|mkdir -p F|ln -sf F F|sed -i Nd F|gzip F
    |truncate -s N F|sort -o F F|chmod +x F|echo wN > F|echo wN >> F|printf 'wN\\n' >> F|uniq F F
    |tee F <<< wN|tar cf n F|perl -pi -e s/N/x/ F|find . -name n -delete"""
OTHERS = "true|false|cd sub|cd nowhere|f=b.py|f='a.py b.py'|[ -f F ]|echo ---|exit|set -e|ls"
FORMS = """C; C|C && C|C || C|C\nC|C && C || C|(C); C|{ C; } > F|{ C; } P V|! C|x=$(C)
    |if C; then C; else C; fi|for f in F F; do C; done|C & wait|cat > F <<E && C\nwN\nE\nC"""


def generate(rng, depth):
    def pick(choices):
        return rng.choice(choices.split("|")).strip()

    def fill(template):
        parts = {
            "C": lambda: generate(rng, depth - 1),
            "F": lambda: rng.choice(NAMES),
            "N": lambda: str(rng.randint(1, 9)),
            "P": lambda: "|",
            "V": lambda: fill(pick(VIEWERS)),
        }
        # NR and -nC1 are the programs' own.
        text = template.replace("NR", "\1").replace("-nC", "\2")
        text = "".join(parts[letter]() if letter in parts else letter for letter in text)
        return text.replace("\1", "NR").replace("\2", "-nC")

    if depth and rng.random() < 0.8:
        return fill(pick(FORMS if depth == 2 else FORMS.rpartition("|")[0]))
    views = "V F|V F|V F F|V < F|V F P V|V F P V P V|V F > F|V F >/dev/null|V F 2>&1"
    return fill(pick(rng.choice([views, views, WRITERS, OTHERS])))


def state(root):
    paths = [os.path.join(top, name) for top, dirs, files in os.walk(root) for name in dirs + files]
    found = {path: os.readlink(path) for path in paths if os.path.islink(path)}
    for path in filter(os.path.isfile, set(paths) - found.keys()):
        with open(path, "rb") as file:
            found[path] = (file.read(), os.stat(path).st_mode)
    return found


@pytest.mark.parametrize("seed", range(int(os.environ.get("CLTREE_SHELL_SEEDS", "2"))))
def test_nothing_is_claimed_or_missed(tmp_path, seed):
    rng = random.Random(seed)
    lines_claimed = changes_named = 0
    for number in range(100):
        root = tmp_path.resolve() / str(number)
        (root / "sub").mkdir(parents=True)
        for name in FILES:
            (root / name).write_text("".join(f"<{name} line {n};\n" for n in range(1, 13)))
        (root / "link").symlink_to("b.py")
        command = f"f=a.py; {generate(rng, 2)}"
        effects, before = effects_of(command, str(root)), state(root)
        done = subprocess.run(
            # The limit ends a command that feeds on its own output.
            [need_program("bash"), "-c", f"ulimit -f 64; {command}"],
            cwd=root,
            stdin=subprocess.DEVNULL,
            capture_output=True,
        )
        after = state(root)
        for path in {path for path, _ in before.items() ^ after.items()}:
            is_covered = effects.may_write_more and (path in after or effects.may_remove)
            assert effects.names(path) or is_covered, (command, path)
            changes_named += effects.names(path)

        output = done.stdout.decode(errors="replace").strip()
        if rng.random() < 0.3:
            output = f"{output[: rng.randrange(150)]}\n... cut ...\n{output[150:][-60:]}"
        for shown in reads_of(command, str(root), output, succeeded=done.returncode == 0):
            lines = after[shown.path][0].decode(errors="replace").splitlines()
            for first, last in shown.lines or [(1, len(lines))]:
                for line in lines[first - 1 : last]:
                    assert line.strip() in (command if shown.is_written else output), command
                    lines_claimed += 1
    assert lines_claimed > 50
    assert changes_named > 10
