import json
import subprocess

import pytest

from cltree.review.review import Review
from cltree.review.verdicts import Choice, accept, reject
from tests.e2e.app import CLTREE
from tests.turns.project import Project
from tests.turns.talk import Talk

LONG = "".join(f"line {number}\n" for number in range(1, 61))


class Reviewer(Project):
    """Each look is a new review, as after a restart."""

    def claude(self, command, prompt="go"):
        with self.talk.turn(prompt):
            self.talk.bash(command)

    def text(self, name="a.txt"):
        return (self.root / name).read_bytes().decode()

    def hunks(self, base="pending"):
        """By file, each open hunk's changed lines."""
        review, found = Review(self.checkout, base), {}
        for file in review.files():
            sides = review.base.sides(file)
            for hunk, facts in zip(sides.hunks, review.facts(sides), strict=True):
                if "accepted" not in facts.marks:
                    lines = [each for each in hunk.lines() if each.sign != " "] if hunk else []
                    texts = (e.sign + sides.diff.text(e).decode().rstrip() for e in lines)
                    found.setdefault(file.path, []).append(" ".join(texts))
        return found

    def facts(self, name="a.txt", base="pending"):
        review = Review(self.checkout, base)
        return review.facts(review.base.sides(self._file(review, name)))

    def choose(self, name="a.txt", hunk=None, base="pending", lines=None):
        review = Review(self.checkout, base)
        sides = review.base.sides(self._file(review, name))
        return review.base, [Choice(sides, None if hunk is None else [sides.hunks[hunk]], lines)]

    def accept(self, *arguments, **options):
        return accept(*self.choose(*arguments, **options))

    def reject(self, *arguments, reason="", **options):
        return reject(*self.choose(*arguments, **options), reason)

    def run(self, *arguments):
        options = {"cwd": self.root, "capture_output": True, "text": True}
        return subprocess.run([CLTREE, "review", *arguments], stdin=subprocess.DEVNULL, **options)

    def json(self, *arguments):
        done = self.run(*arguments, "--json")
        assert done.returncode == 0, done.stderr
        return json.loads(done.stdout)

    def _file(self, review, name):
        return next(file for file in review.files() if file.path == name)


@pytest.fixture
def project(tmp_path):
    project = Reviewer(tmp_path.resolve() / "project")
    project.write({"a.txt": LONG, "b.txt": LONG.replace("line", "row")})
    project.shell("git init -qb main; git add .; git commit -qm first")
    project.talk = Talk(project)
    return project


@pytest.fixture
def changed(project):
    """Claude has changed lines 10, 30 and 50 of a.txt."""
    project.talk.read("a.txt")
    project.claude("sed -i -E 's/line (10|30|50)/new \\1/' a.txt", "three changes")
    return project
