import json
import resource
import subprocess
import sys

import pytest

from tests.context.running import put

LONG = "x" * 500_000
CHAIN = "".join(f"k{n + 1}: &a{n + 1} {'[' * 40}*a{n}{']' * 40}\n" for n in range(30))
YAML = {
    "complex key": ("? [a, {b: c}]\n: 1\n", "a key must be plain text"),
    "aliased key": ("a: &a [{b: c}]\n*a : 1\n", "a key must be plain text"),
    "aliased text": (f"a: &a {LONG[:40_000]}\nb: [{'*a,' * 15_000}]\n", "too large"),
    "aliased depth": (f"k0: &a0 x\n{CHAIN}", "too deep"),
    "long number": (f"version: 0x{'f' * 9000}\n", "number is too long"),
    "wrong tag": ("a: !!bool maybe\n", "not valid YAML"),
    "unknown version": ("%YAML 1.9\n---\na: 1\n", "not valid YAML"),
}
JSON = {
    "deep": ('{"a":' * 400 + "1" + "}" * 400, "nested more than"),
    "wide": ('{"a": [' + "[]," * 1_000_000 + "[]]}", "more than 200,000 values"),
}


def limited(root, *arguments):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (1_500_000 * 1024,) * 2)

    command = [sys.executable, "-m", "cltree", "context", *arguments]
    preexec = limit if sys.platform == "linux" else None
    return subprocess.run(command, cwd=root, preexec_fn=preexec, capture_output=True, text=True)


def assert_refused(done, path, cause):
    [line] = done.stderr.splitlines()
    assert done.returncode == 1
    assert path in line
    assert cause in line


@pytest.mark.parametrize(("text", "cause"), YAML.values(), ids=YAML)
def test_yaml_past_a_limit_is_refused_in_one_line(tmp_path, text, cause):
    put(tmp_path, "agentfile.yaml", text)
    assert_refused(limited(tmp_path, "status"), "agentfile.yaml", cause)


def test_a_harness_has_the_same_limits(tmp_path):
    text, cause = YAML["complex key"]
    put(tmp_path, ".cltree/task-harnesses/a.yaml", text)
    assert_refused(limited(tmp_path, "handoff", "--harness", "a"), "a.yaml", cause)


@pytest.mark.parametrize("path", [".claude/settings.json", ".cltree/manifest.json"])
@pytest.mark.parametrize(("text", "cause"), JSON.values(), ids=JSON)
def test_json_past_a_limit_is_refused_in_one_line(tmp_path, path, text, cause):
    put(tmp_path, path, text)
    assert_refused(limited(tmp_path, "init", "--yes", "--allow-exec-adapters"), path, cause)
    assert (tmp_path / path).read_text() == text


def test_a_huge_indent_is_not_repeated_on_every_line(tmp_path):
    text = "{\n" + " " * 500_000 + f'"a": {json.dumps([1] * 5000)}}}'
    settings = put(tmp_path, ".claude/settings.json", text)
    assert limited(tmp_path, "init", "--yes", "--allow-exec-adapters").returncode == 0
    assert settings.stat().st_size < len(text)


@pytest.mark.parametrize("text", ["a = " + "[" * 5000, "a" + ".a" * 50_000 + " = 1"], ids=len)
def test_toml_past_a_limit_is_skipped(tmp_path, text):
    put(tmp_path, "pyproject.toml", text)
    put(tmp_path, ".codex/config.toml", text)
    done = limited(tmp_path, "init", "--yes", "--fragments", "python-uv")
    assert "skipped pyproject.toml: it does not parse" in done.stdout
    assert limited(tmp_path, "doctor").stderr == ""
