"""What comes back is no more open than it was, and keeps its folders, owner and links."""

import os
import struct

import pytest

NOBODY = 65534
# Beside the owner, only that user may read. The mode shows the list's mask as the group's rights.
ACCESS_LIST = struct.pack("<I", 2) + b"".join(
    struct.pack("<HHi", *entry)
    for entry in ((1, 6, -1), (2, 4, NOBODY), (4, 0, -1), (16, 4, -1), (32, 0, -1))
)


def attributes(root):
    found = {path: path.lstat() for path in root.rglob("*") if ".git" not in path.parts}
    return {path: (s.st_mode, s.st_uid, s.st_gid) for path, s in found.items()}


def set_xattr(path, name, value):
    try:
        os.setxattr(path, name, value)
    except (OSError, AttributeError):
        pytest.skip(f"this disk does not keep {name}")


@pytest.mark.parametrize("script", ["rm -r private", "mv private open", "chmod -R a+rX private"])
def test_a_private_folder_comes_back_with_its_mode_and_owner(anywhere, script):
    anywhere.write({"private/inner/diary": "mine"})
    anywhere.run_turn("true")  # What follows changes no file's own times.
    anywhere.shell("chmod 700 private; chmod 2750 private/inner; ln -s inner private/link")
    if os.geteuid() == 0:
        anywhere.shell(f"chown -hR {NOBODY}:{NOBODY} private")
    before = attributes(anywhere.root)
    number = anywhere.run_turn(script)
    after = attributes(anywhere.root)
    undo = anywhere.restore(number)
    assert attributes(anywhere.root) == before
    anywhere.restore(undo)
    assert attributes(anywhere.root) == after


@pytest.mark.parametrize("ignored", ["", "logs/"])
def test_empty_folders_stay_come_back_or_go_as_they_were(anywhere, ignored):
    anywhere.write({".gitignore": ignored})
    anywhere.shell("mkdir -p uploads logs/old")
    before = attributes(anywhere.root)
    anywhere.run_turn("touch uploads/a; rm -r logs; mkdir -p made/deep empty; touch made/deep/b")
    assert anywhere.files() == {"made/deep/b": "created", "uploads/a": "created"}
    assert b"restored logs/\n" in anywhere.turns_command("restore", "1").stdout
    assert attributes(anywhere.root) == before


@pytest.mark.parametrize(
    "script", ["echo more >> a.txt", "rm a.txt", "sed -i s/old/new/ a.txt", "rm a.txt twin"]
)
def test_hard_links_and_extended_attributes_are_kept(project, script):
    file, twin = project.root / "a.txt", project.root / "twin"
    twin.hardlink_to(file)
    set_xattr(file, "user.origin", b"mine")
    project.restore(project.run_turn(script))
    assert (file.read_text(), file.samefile(twin)) == ("old a.txt\n", True)
    assert os.getxattr(file, "user.origin") == b"mine"


def test_a_link_from_outside_is_kept_and_one_that_the_turn_made_is_not_written_through(project):
    project.write({"../theirs": "theirs"})
    project.shell("ln a.txt ../twin")
    number = project.run_turn("echo more >> a.txt; ln -f ../theirs b.txt")
    project.restore(number, "a.txt", "b.txt", force=True)
    assert project.shell("cat ../twin ../theirs b.txt") == b"old a.txt\ntheirsold b.txt\n"


def test_an_access_list_comes_back_and_a_folders_default_one_is_not_added(project):
    name = "system.posix_acl_access"
    set_xattr(project.root / "a.txt", name, ACCESS_LIST)
    number = project.run_turn("rm a.txt b.txt")
    set_xattr(project.root, "system.posix_acl_default", ACCESS_LIST)
    project.restore(number)
    assert os.getxattr(project.root / "a.txt", name) == ACCESS_LIST
    assert name not in os.listxattr(project.root / "b.txt")
