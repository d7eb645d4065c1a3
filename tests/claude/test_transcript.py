"""Claude Code writes its transcript late, and in pieces."""

import json

import pytest

from cltree.claude.ledger.context import Context
from cltree.workspace.checkout import Checkout


@pytest.fixture
def context(tmp_path):
    with Checkout(tmp_path).database(writes=True) as ledger:
        yield Context(ledger, "talk", str(tmp_path / "log"))


def append(log, name, kind, **fields):
    row = {"uuid": name, "parentUuid": f"before {name}", "timestamp": "2026-01-01T00:00:00Z"}
    with log.open("a") as file:
        print(json.dumps(row | {"type": kind, "message": {"content": ""}} | fields), file=file)


def test_each_prompt_is_waited_for_once(context, tmp_path):
    for prompt in ("one", "two", "three"):
        assert not context.catch_up(prompt)
        assert [context.may_wait(prompt), context.may_wait(prompt)] == [True, False]
        append(tmp_path / "log", prompt, "user", promptId=prompt)
        assert context.catch_up(prompt)
        append(tmp_path / "log", f"reply to {prompt}", "assistant")
        context.catch_up("")


def test_a_prompt_that_an_earlier_hook_read_needs_no_wait(context, tmp_path):
    append(tmp_path / "log", "one", "user", promptId="one")
    context.catch_up("")
    assert context.catch_up("one")


def test_a_transcript_that_never_comes_is_waited_for_only_at_first(context):
    assert [context.may_wait(prompt) for prompt in ("one", "two")] == [True, False]
