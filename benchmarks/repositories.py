"""Large generated repositories. They are kept between runs in $BENCH_REPOSITORIES, if it is set."""

import os
import shutil
import subprocess
from pathlib import Path
from random import Random

CACHE_VARIABLE = "BENCH_REPOSITORIES"
BIG_FOLDER = "assets"
BIG_FOLDER_FILES = 20_000
CHECKOUT_FILES = 20_000
MAIN_BRANCH, OTHER_BRANCH = "main", "other"
ROOT_FILE = "ZENITH.md"
"""Sorts last among the root's rows."""

_VERSION = 1
_FOLDER_FILES = 20
_LINKS_PER_FILE = 20_000  # File systems allow 32,000 or more.
_AREAS = ("apps", "libs", "packages", "services", "tools")
_LAYERS = ("src", "src/components", "src/internal", "tests", "docs")
_ENDINGS = ("py", "ts", "tsx", "go", "rs", "md", "json")
_WORDS = """
account adapter admin alert api audit auth badge batch billing bridge browser buffer button cache
cart channel chart client cluster config context controller cursor dialog driver editor engine event
export feed filter form gateway graph handler header history image index invoice job layout ledger
loader logger menu message metric model modal monitor network order parser payment policy profile
queue reader record render report request router schema search server service session shipping
socket store stream table task theme token upload user util view widget worker writer
""".split()  # noqa: SIM905


def monorepo(scratch):
    """100,000 committed files with distinct contents, 20,000 of them in one folder, and 100,000
    ignored ones. The other branch changes 20,000 files."""
    root = _cached(scratch, "monorepo", _make_monorepo)
    if not (root / ".git" / "HEAD").read_text().endswith(f"/{MAIN_BRANCH}\n"):
        git(root, "checkout", "-qf", MAIN_BRANCH)  # An earlier run was interrupted.
    return root


def million(scratch):
    """1,000,000 committed files of the same shape. They are empty, and hard links."""
    return _cached(scratch, "million", _make_million)


def git(root, *arguments, stdin=None):
    return subprocess.run(
        ["git", "-C", root, *arguments], input=stdin, stdout=subprocess.PIPE, check=True
    ).stdout


def _cached(scratch, name, make):
    root = Path(os.environ.get(CACHE_VARIABLE) or scratch).resolve() / f"{name}-{_VERSION}"
    finished = root / ".git" / "generated"
    if not finished.exists():
        shutil.rmtree(root, ignore_errors=True)
        root.mkdir(parents=True)
        git(root, "init", "-q", "-b", MAIN_BRANCH)
        make(root)
        finished.touch()
    return root


def _make_monorepo(root):
    paths = _source_paths(100_000)
    files = {path: f"# {path}\n" for path in paths} | {".gitignore": "node_modules/\n*.log\n"}
    changes = {path: f"# {path}, changed\n" for path in paths[-CHECKOUT_FILES:]}
    _commit(root, {MAIN_BRANCH: files, OTHER_BRANCH: changes})
    git(root, "reset", "-q", "--hard")
    _link(root, (f"node_modules/module{n // 50}/file{n % 50}.js" for n in range(100_000)))


def _make_million(root):
    paths = _source_paths(1_000_000)
    _link(root, paths)
    empty = git(root, "hash-object", "-w", "--stdin", stdin=b"").decode().strip()
    entries = "".join(f"100644 {empty}\t{path}\n" for path in sorted(paths))
    git(root, "update-index", "--index-info", stdin=entries.encode())
    identity = ("-c", "user.name=bench", "-c", "user.email=bench@example.invalid")
    git(root, *identity, "commit", "-qm", "Generate")


def _source_paths(count):
    random = Random(count)
    paths = dict.fromkeys(["Makefile", "README.md", ROOT_FILE])
    for number in range(BIG_FOLDER_FILES):
        paths[f"{BIG_FOLDER}/icon_{number:05}.svg"] = None
    while len(paths) < count:
        package = f"{random.choice(_AREAS)}/{'-'.join(random.sample(_WORDS, 2))}"
        ending = random.choice(_ENDINGS)
        for layer in _LAYERS:
            for _ in range(_FOLDER_FILES):
                paths[f"{package}/{layer}/{'_'.join(random.sample(_WORDS, 2))}.{ending}"] = None
    return list(paths)[:count]


def _commit(root, branches):
    """One commit a branch, the later ones on top of the first. A pack is quick to write."""
    stream = []
    for number, (branch, files) in enumerate(branches.items(), 1):
        stream.append(
            f"commit refs/heads/{branch}\nmark :{number}\n"
            "committer bench <bench@example.invalid> 1700000000 +0000\ndata 8\nGenerate\n"
        )
        stream.append("from :1\n" if number > 1 else "")
        stream += [
            f"M 100644 inline {path}\ndata {len(text)}\n{text}\n" for path, text in files.items()
        ]
    git(root, "fast-import", "--quiet", stdin="".join(stream).encode())


def _link(root, paths):
    folders = set()
    for number, relative in enumerate(paths):
        path = f"{root}/{relative}"
        if (folder := os.path.dirname(path)) not in folders:
            folders.add(folder)
            os.makedirs(folder, exist_ok=True)
        if number % _LINKS_PER_FILE == 0:
            Path(original := path).touch()
        else:
            os.link(original, path)
