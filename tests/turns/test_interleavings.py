"""Whatever happens around Claude's steps, a restore keeps every line that others wrote."""

import itertools
import json
import os
import random
import signal
import subprocess
import time

import pytest

from cltree.core.errors import CltreeError
from tests.e2e.app import CLTREE
from tests.turns.project import contents
from tests.turns.talk import Talk

FILES = ("a.txt", "b.txt", "c.txt")
SLOTS = 40


class World:
    """Each actor replaces a slot, which is a line of a file, with a line of its own."""

    def __init__(self, project, chance):
        self.project, self.chance, self.theirs = project, chance, []
        self._numbers = itertools.count()
        self._free = {name: chance.sample(range(SLOTS), SLOTS) for name in FILES}
        project.write(dict.fromkeys(FILES, "".join(f"slot {n};\n\n" for n in range(SLOTS))))
        project.shell(
            "git add .; git commit -qm slots; git clone -q . ../team;"
            " git remote add origin ../team; git fetch -q;"
            " git branch -qu origin/$(git branch --show-current)"
        )
        self.talk, self.other = Talk(project), Talk(project, "two")

    def change(self, who, name=None):
        name, line = name or self.chance.choice(FILES), f"{who} {next(self._numbers)};"
        if who != "claude":
            self.theirs.append(line)
        return name, f"slot {self._free[name].pop()};", line

    def command(self, who, name=None):
        return "sed -i 's/{1}/{2}/' {0}".format(*self.change(who, name))

    def save(self, name=None):
        self.project.shell(self.command("user", name))

    def create(self):
        self.theirs.append(line := f"user {next(self._numbers)};")
        self.project.write({line: line})

    def edit(self):
        self.talk.edit(*self.change("claude"))

    def formatted_edit(self):
        name, old, new = self.change("claude")
        tidy = f"sed -i 's/{new}/{new} formatted/' {name}"
        self.talk.edit(name, old, new, then=lambda: self.project.shell(tidy))

    def bash(self):
        self.talk.bash(self.command("claude"))

    def script(self):
        self.talk.bash("./script.sh", runs=self.command("claude"))

    def long_step(self):
        own, saved = self.chance.sample(FILES, 2)
        edit = self.command("claude", own)
        self.talk.bash(f"{edit}; make", runs=edit, seconds=6, meanwhile=lambda: self.save(saved))

    def task(self):
        name = f"out{next(self._numbers)}"
        self.talk.start_task(f"./report.sh > {name}", name)
        self.chance.choice([self.save, self.edit])()
        self.project.write({name: "claude report"})
        self.talk.send("UserPromptSubmit", prompt=f"<task-notification><task-id>{name}<")

    def other_conversation(self):
        def work():
            with self.other.turn():
                self.other.bash(self.command("other"))

        self.talk.bash("make test", runs=":", meanwhile=work)

    def pull(self):
        self.project.shell(f"cd ../team; {self.command('team')}; git commit -qam team")
        self.talk.bash("git pull -q --rebase --autostash")

    def act(self):
        own = self.edit, self.formatted_edit, self.bash, self.script, self.long_step, self.task
        others = self.save, self.save, self.create, self.other_conversation, self.pull
        self.chance.choice(own + others)()

    def text(self):
        return b"".join(data for _, data in contents(self.project.root).values()).decode()

    def lost(self):
        text = self.text()
        return [line for line in self.theirs if line not in text]


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 4))))
def test_restoring_any_turn_or_step_keeps_what_others_wrote(repository, seed):
    world = World(repository, random.Random(seed))
    for _ in range(2):
        with world.talk.turn():
            for _ in range(6):
                world.act()
        world.save()
    assert world.lost() == []
    before = contents(repository.root)
    turns = [turn for turn in repository.history.turns() if turn.conversation == "one"]
    for turn in turns:
        for step in (None, *range(1, len(turn.steps) + 1)):
            plan = repository.history.plan_restore(turn.number, step=step, merge=True)
            assert plan.refusals == ()
            if plan.has_work:
                undo = repository.history.restore(plan)
                assert world.lost() == [], (turn.number, step)
                repository.restore(undo)
                assert contents(repository.root) == before
    for turn in turns:
        if (plan := repository.history.plan_restore(turn.number, merge=True)).has_work:
            repository.history.restore(plan)
    assert world.lost() == []
    assert "claude" not in world.text()


class KilledTalk(Talk):
    """Its hooks are processes, and some are killed part-way with all that they started."""

    def __init__(self, project, chance):
        super().__init__(project)
        self._chance = chance

    def send(self, event, **fields):
        options = {"stdin": subprocess.PIPE, "stdout": subprocess.DEVNULL, "text": True}
        with subprocess.Popen([CLTREE, "hook"], start_new_session=True, **options) as hook:
            hook.stdin.write(json.dumps(self.payload(event, **fields)))
            hook.stdin.close()
            if event != "Stop" and self._chance.random() < 0.3:
                time.sleep(self._chance.uniform(0, 0.15))
                os.killpg(hook.pid, signal.SIGKILL)

    def announce(self, tool, **arguments):
        call = {"tool_name": tool, "tool_input": arguments, "tool_use_id": str(time.time_ns())}
        self.send("PreToolUse", **call)
        return call


@pytest.mark.parametrize("seed", range(int(os.environ.get("SEEDS", 2))))
def test_no_bytes_are_lost_when_hooks_are_killed(repository, seed):
    world = World(repository, chance := random.Random(seed))
    world.talk = KilledTalk(repository, chance)
    for _ in range(2):
        with world.talk.turn():
            for _ in range(4):
                chance.choice([world.edit, world.bash, world.script, world.save])()
    before = contents(repository.root)
    for number in repository.history.numbers():
        try:
            undo = repository.restore(number, merge=True, unsure=True)
        except CltreeError as error:
            assert "nothing to restore" in str(error)
        else:
            repository.restore(undo)
        assert contents(repository.root) == before
