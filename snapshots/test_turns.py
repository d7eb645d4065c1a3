from tests.e2e.app import F2


def take_turns(user):
    for name in ("src/cart.py", "old.txt"):
        user.claude.read(name)
    with user.claude.turn("Add tax to the cart"):
        with user.claude.bash():
            (user.root / "src/cart.py").write_text("changed\n")
            (user.root / "src/tax.py").write_text("new\n")
        (user.root / "README.md").write_text("mine\n")
    with user.claude.turn("Remove what is no longer used"), user.claude.bash():
        (user.root / "old.txt").unlink()


def test_list_of_turns(look):
    async def steps(user):
        take_turns(user)
        await user.until("(?s)1 line lost.*3 changed.*3 unreviewed")
        await user.press(F2 + "t", until="outside change")

    look(steps, size=(100, 16))


def test_question_before_a_restore(look):
    async def steps(user):
        take_turns(user)
        await user.until("(?s)1 line lost.*3 changed.*3 unreviewed")
        await user.press(F2 + "tju", until="remove  src/tax.py")

    look(steps, size=(100, 16))
