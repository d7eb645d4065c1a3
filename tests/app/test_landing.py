"""Landing from the app, with real git, real children and keys through a PTY."""

import os

from cltree.app.conversations.landing import Landing
from cltree.app.keyboard import READING_SECONDS
from cltree.conversations.model import Listed
from tests.app.test_conversations import running, text_in
from tests.conversations.landing.shop import Folder
from tests.e2e.app import F2

TOKEN = "ghp_" + "a1B2" * 9


def folders(user):
    return Folder(user.shop.checkout.path), Folder(user.till.checkout.path)


def press_land(user):
    async def open_it():
        user.services.activate(user.till)
        return user.till

    listed = Listed("1", "till", "idle", user.till.checkout.root)
    user.services.get(Landing).land(listed, open_it)


async def agree(user, question, *then):
    await user.see(question)
    modes = user.services.modes
    await user.until(lambda: modes.clock() - modes.top.entered_at > 2 * READING_SECONDS)
    return await user.see(*then, keys="y")


async def begin(user, check):
    os.write(user.keyboard, F2.encode())
    await user.until(lambda: user.services.modes.top)
    press_land(user)
    await agree(user, r"Land till on main\?", "Check: ")
    await user.see(keys=f"{check}\r")


@running
async def test_the_cause_goes_to_that_conversation_alone_and_is_not_sent(user):
    shop, till = folders(user)
    start = shop.head
    till.git("add", "-A")
    till.commit({"check": f"printf 'broken \\033[31m{TOKEN}\\033]0;title\\a\\r\\n'; false\n"})
    await begin(user, "sh check")
    await agree(user, "Insert the cause")
    await user.until(lambda: "Do not rebase" in text_in(user.till).replace("\r\n", ""))
    assert "broken" in (text := text_in(user.till))
    assert "a1B2" not in text
    assert "^[" not in text  # The terminal's echo of an escape.
    assert "broken" not in text_in(user.shop)
    assert (shop.head, user.till.state) == (start, "idle")


@running
async def test_uncommitted_work_is_named_and_opens_in_review(user):
    await begin(user, "true")
    await user.see("not committed in till", "coins.py")
    await agree(user, r"Review\?", "Review · ", "coins.py")
    assert user.services.active is user.till


@running
async def test_a_worktree_with_a_running_conversation_stays(user):
    shop, till = folders(user)
    till.git("add", "-A")
    theirs, go = till.commit({"tax.py": "1\n"}), shop.path.parent / "go"
    await begin(user, f"until test -e {go}; do sleep 0.05; done")
    await user.see("landing till: running the check")
    user.services.modes.focus_pane()
    go.touch()
    await user.see("landed till on main")
    assert (shop.git("rev-parse", "HEAD^2").strip(), user.services.modes.top) == (theirs, None)
    assert "in use by" in user.services.status.notice.text


@running
async def test_a_landing_can_be_stopped(user):
    shop, till = folders(user)
    start = shop.head
    till.git("add", "-A")
    till.commit({"tax.py": "1\n"})
    await begin(user, "sleep 600")
    await user.see("landing till: running the check")
    press_land(user)
    await agree(user, r"Stop landing till\?")
    await user.until(lambda: "running the check" not in user.screen())
    assert shop.head == start


@running
async def test_removing_the_worktree_is_offered(user):
    shop, _ = folders(user)
    shop.git("worktree", "add", "-q", "../tax")
    tax = Folder(shop.path.parent / "tax")
    theirs = tax.commit({"tax.py": "1\n"})
    await user.see(keys=F2)
    await user.until(lambda: user.services.modes.top)
    user.services.get(Landing).land(Listed("2", "tax", "ended", str(tax.path)), None)
    await agree(user, r"Land tax on main\?", "Check: ")
    await user.see(keys="\r")
    await agree(user, r"Land with no check\?", "no check was run")
    assert (shop.head, tax.path.exists()) == (theirs, True)
    await agree(user, r"Remove its worktree\?", "Removed the worktree")
    assert not tax.path.exists()


@running
async def test_an_offer_waits_while_the_keyboard_is_in_a_pane(user):
    shop, till = folders(user)
    till.git("add", "-A")
    till.commit({"tax.py": "1\n"})
    await begin(user, f"until test -e {shop.path.parent}/go; do sleep 0.05; done; false")
    await user.see("landing till: running the check")
    user.services.modes.focus_pane()
    await user.switch(user.till)
    (shop.path.parent / "go").touch()
    await user.see("till did not land")
    assert not user.services.modes
    press_land(user)
    await user.see("Insert the cause", "fails with status 1")
