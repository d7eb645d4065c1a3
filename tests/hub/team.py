"""Real clones, and the installed command run in them."""

import contextlib
import json
import os
import subprocess
import sysconfig
from pathlib import Path

CLTREE = str(Path(sysconfig.get_path("scripts")) / "cltree")


def git(folder, *arguments):
    done = subprocess.run(["git", "-C", folder, *arguments], capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return os.fsdecode(done.stdout).strip()


def contents(folder):
    """Every file below a folder. In a repository that covers refs, index, settings and objects."""
    return {
        str(path.relative_to(folder)): os.readlink(path)
        if path.is_symlink()
        else (path.stat().st_mode, path.read_bytes())
        for path in Path(folder).rglob("*")
        if path.is_symlink() or path.is_file()
    }


@contextlib.contextmanager
def untouched(*folders):
    before = [contents(folder) for folder in folders]
    yield
    for folder, old in zip(folders, before, strict=True):
        new = contents(folder)
        changed = sorted(name for name in {*old, *new} if old.get(name) != new.get(name))
        assert not changed, f"changed in {folder}: {changed}"


class Clone:
    def __init__(self, root, *also_guarded):
        self.root = Path(root)
        self.guarded = (self.root, *also_guarded)

    @classmethod
    def of(cls, url, root, *options):
        root.parent.mkdir(parents=True, exist_ok=True)
        git(root.parent, "clone", "-q", "--template=", *options, url, root)
        return cls(root)

    def git(self, *arguments):
        return git(self.root, *arguments)

    def head(self):
        return self.git("rev-parse", "HEAD")

    def tree(self):
        return self.git("rev-parse", "HEAD^{tree}")

    def read(self, name):
        return (self.root / name).read_text()

    def write(self, files):
        for name, content in files.items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def commit(self, files, message="Change"):
        self.write(files)
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", message)
        return self.head()

    def push(self, files):
        sha = self.commit(files, "Pushed")
        self.git("push", "-q", "origin", "HEAD")
        return sha

    def has(self, *commits):
        return set(commits) <= set(self.git("rev-list", "HEAD").split())

    def is_clean(self):
        return not self.git("--no-optional-locks", "status", "--porcelain")

    def hub(self, *arguments, prefix=(), **options):
        """Run `cltree hub`, and check that it changed nothing of the user's."""
        with untouched(*self.guarded, Path.home() / ".config"):
            settings = (Path.home() / ".gitconfig").read_bytes()
            done = subprocess.run(
                [*prefix, CLTREE, "hub", *arguments],
                cwd=self.root,
                stdin=subprocess.DEVNULL,
                capture_output=True,
                text=True,
                errors="replace",
                **options,
            )
            assert (Path.home() / ".gitconfig").read_bytes() == settings
        assert "Traceback" not in done.stderr, done.stderr
        done.said = done.stdout + done.stderr
        return done

    def sync(self, *arguments, status="ok", **options):
        done = self.hub("sync", "--json", *arguments, **options)
        assert done.returncode == (0 if status == "ok" else 1), done.said
        result = json.loads(done.stdout)
        assert result["status"] == status, done.said
        return result | {"said": done.said}

    def synced(self, *arguments, **options):
        """The hub, after a sync that must succeed."""
        return hub_of(self.sync(*arguments, **options))


def hub_of(result):
    """The hub that a result names, checked against what the result says of it."""
    hub = Clone(result["hub_path"])
    assert hub.git("rev-parse", "--show-toplevel") == str(hub.root.resolve())
    assert hub.head() == result["hub_head_sha"]
    assert hub.is_clean(), hub.git("status", "--short")
    return hub
