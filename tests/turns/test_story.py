"""What the list of turns tells, beyond files and steps."""

import os

from cltree.claude.ledger.history import inherit
from cltree.turns.history import History
from cltree.turns.prune import prune
from cltree.turns.recording.events import CLOSING_CHARACTERS
from tests.turns.project import Project
from tests.turns.talk import Talk

TOKEN = "ghp_" + "a1B2" * 9


def test_commits_and_masked_closing_words(repository):
    talk = Talk(repository)
    with talk.turn(last_assistant_message=f"Done with {TOKEN}. " + "word " * 1000):
        talk.bash("echo new > a.txt; git commit -qam 'Make it new'")
    (turn,) = repository.history.turns()
    assert [commit.subject for commit in turn.commits] == ["Make it new"]
    assert turn.closing_words.startswith("Done with") and TOKEN not in turn.closing_words
    assert len(turn.closing_words) == CLOSING_CHARACTERS


def test_idle_turns_and_new_conversations_but_not_forks(repository):
    for name, command in (("one", "ls"), ("one", ""), ("fork", ""), ("two", "touch c")):
        talk = Talk(repository, name)
        with talk.turn():
            talk.bash(command) if command else talk.read("a.txt")
    with repository.checkout.database(writes=True) as database:
        inherit(database, "fork", "one")
    expected = [(4, False, True), (3, True, False), (2, True, False), (1, False, False)]
    assert repository.history.outline() == expected


def test_pruning_drops_a_removed_worktrees_index_and_keeps_its_turns(repository):
    repository.run_turn("git worktree add -q ../other")
    other = Project(repository.root.parent / "other")
    other.run_turn("echo new > a.txt")
    checkout = other.checkout
    prune(repository.checkout)
    assert os.path.isdir(checkout.state_folder)
    repository.shell("git worktree remove --force ../other")
    prune(repository.checkout)
    assert not os.path.exists(checkout.state_folder)
    assert History(checkout).before_turn(1, "a.txt") == (repository.root / "a.txt").read_bytes()
