import subprocess

from cltree.core.git import run_git


def test_the_variables_apply_only_inside_their_tree_and_to_no_nearer_repository(
    tmp_path, monkeypatch
):
    for arguments in (["--bare", "dotfiles"], ["tree/inner"], ["--bare", "tree/bare"], ["other"]):
        subprocess.run(["git", "init", "-q", *arguments], cwd=tmp_path, check=True)
    monkeypatch.setenv("GIT_DIR", str(tmp_path / "dotfiles"))
    monkeypatch.setenv("GIT_WORK_TREE", str(tmp_path / "tree"))
    wanted = {"tree": "dotfiles", "tree/inner": "tree/inner/.git", "tree/bare": "tree/bare"}
    for folder, repository in (wanted | {"other": "other/.git"}).items():
        found = run_git(tmp_path / folder, "rev-parse", "--absolute-git-dir")
        assert found.decode().strip() == str(tmp_path / repository)
