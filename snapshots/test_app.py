import subprocess

from tests.e2e.app import F1, F2


def test_main_screen_with_the_pane_in_focus(look):
    look()


def test_tree_in_focus(look):
    look(lambda user: user.press(F2 + "jlj", until="›├"))


async def change_files(user):
    (user.root / "src/cart.py").write_text("changed\n")
    (user.root / "src/tax.py").write_text("new\n")
    (user.root / "old.txt").unlink()
    for row in (r"cart.py\W+~", r"tax.py\W+\+", r"old.txt\W+-"):
        await user.until(row)


def test_marks(look):
    async def steps(user):
        await user.press(F2 + "jl", until="cart.py")
        await change_files(user)

    look(steps)


def test_what_claude_has_read_changed_and_lost_track_of(look):
    async def steps(user):
        await user.press(F2 + "jl", until="cart.py")
        user.claude.folder = user.root / "docs"
        for name in ("README.md", "src/prices.py"):
            user.claude.read(name)
        with user.claude.bash():
            await change_files(user)
        for name in ("pyproject.toml", "src/prices.py"):
            (user.root / name).write_text("mine\n")
        for row in ("old.txt +✻", "prices.py +≠ ~", "toml +↯", "README.md +◦"):
            await user.until(row)

    look(steps, size=(100, 16))


def test_marked_files_only(look):
    async def steps(user):
        await user.press(F2 + "m", until="No new changes")
        await change_files(user)

    look(steps)


def test_git_status_and_ignored_files_without_icons(look, root):
    (root / ".gitignore").write_text("build/\n")
    for command in ("init -q", "add .", "commit -qm Start", "mv old.txt moved.txt"):
        subprocess.run(["git", *command.split()], cwd=root, check=True)
    (root / "build").mkdir()
    for name in ("build/out.js", "src/cart.py", "notes.txt"):
        (root / name).write_text("two\n")
    look(
        lambda user: user.press(F2 + "igl", until=r"(?s)3 changed.*out.js.*src +•.*moved.txt +→"),
        icons=False,
    )


def test_selection_with_a_warning(look, root):
    (root / "server.key").write_text("x" * 1700)
    look(lambda user: user.press(F2 + "G k ", until="2 selected"))


def test_search(look):
    look(lambda user: user.press(F2 + "/src.py", until="2 found"))


def test_help(look):
    look(lambda user: user.press(F1, until="Anywhere"), size=(80, 24))


def test_narrow_window_shows_the_pane(look):
    look(size=(44, 12))


def test_narrow_window_shows_the_tree_when_it_has_focus(look):
    look(lambda user: user.press(F2, until="README.md"), size=(44, 12))
