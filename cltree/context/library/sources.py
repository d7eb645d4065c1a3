"""A capability's content, with its parameters filled in as text."""

from __future__ import annotations

import json
import os
import re
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from cltree.context.yaml_file import dump_yaml, parse_yaml, read_typed
from cltree.core.errors import CltreeError
from cltree.settings.file import broken

LARGEST_ASSET = 5_000_000
_PLACEHOLDER = re.compile(r"""(["']?)\{\{ *([\w-]+) *\}\}(["']?)""")
_RUN_CHECK = re.compile(r"^[^\S\n]*\{\{\s*run_check\s*\}\}[^\S\n]*(?:#.*)?$\n?", re.MULTILINE)
_MEANT_AS_RUN_CHECK = re.compile(r"^[^#\n]*\{\{\s*run[-_ ]?check\s*\}\}", re.MULTILINE | re.I)
_FRONT_MATTER = re.compile(r"\A---[ \t]*\n(.*?)^---[ \t]*(?:\n|\Z)", re.DOTALL | re.MULTILINE)
_SHELLS = re.compile(r"#!.*\b(?:ba|da|k|z)?sh\b")
_QUOTED_AS_JSON = (".json", ".yaml", ".yml", ".toml", ".py", ".js", ".mjs", ".ts")


def inside(folder: Path, source: str | Path) -> Path:
    """A link in a cloned library must not pull the user's other files into the project."""
    path = folder / source
    limit = folder.parents[3] if folder.parts[-4:-3] == (".cltree",) else folder
    if not path.resolve().is_relative_to(limit.resolve()):
        raise CltreeError(f"{path} is a link out of its fragment")
    if not path.exists():
        raise CltreeError(f"{path} is missing")
    return path


def filled(path: Path, params: Mapping[str, str] | None, *, is_script: bool = False) -> str:
    """With no params, the source is no template."""
    text, suffix = read_typed(path), path.suffix.lower()
    if params is None:
        return text
    has_other_interpreter = text.startswith("#!") and not _SHELLS.match(text)
    if suffix in _QUOTED_AS_JSON or has_other_interpreter:
        return _fill(text, params, "json", path)
    if is_script or suffix == ".sh" or text.startswith("#!"):
        script = text if "run_check" in params else _with_check_runner(text, path)
        return _fill(script, params, "shell", path)
    if match := _FRONT_MATTER.match(text):
        head = _fill_values(parse_yaml(_hide(match[1]), path), params)
        if head is not None and _PLACEHOLDER.search(match[1]):
            return with_front_matter(head, _fill(text[match.end() :], params, "plain", path))
    return _fill(text, params, "plain", path)


def asset(path: Path, params: Mapping[str, str] | None) -> tuple[bytes, int]:
    """A file beside a skill's SKILL.md, which may be binary, with its mode."""
    try:
        if not path.is_file() or path.stat().st_size > LARGEST_ASSET:
            raise CltreeError(f"{path} is not a regular file under 5 MB")
        data = path.read_bytes()
    except OSError as error:
        raise CltreeError(f"cannot read {path}: {error.strerror}") from None
    mode = 0o755 if os.access(path, os.X_OK) or data.startswith(b"#!") else 0o644
    is_script = mode & 0o100 or path.suffix.lower() == ".sh"
    if params is None or b"\0" in data or not (b"{{" in data or is_script):
        return data, mode
    try:
        return filled(path, params).encode(), mode
    except CltreeError:
        if b"{{" in data:
            raise
        return data, mode


def split_front_matter(text: str, path: Path) -> tuple[dict[str, Any], str]:
    if not (match := _FRONT_MATTER.match(text)):
        return {}, text
    head = parse_yaml(match[1], path) or {}
    if not isinstance(head, dict):
        raise broken(str(path), "its front matter must hold keys and values")
    return {str(key).lower(): value for key, value in head.items()}, text[match.end() :]


def with_front_matter(head: Mapping[str, Any], body: str) -> str:
    return f"---\n{dump_yaml(dict(head))}---\n{body}" if head else body


def _with_check_runner(script: str, path: Path) -> str:
    """It is copied into each script, so that the script stands alone in the project."""
    for meant in _MEANT_AS_RUN_CHECK.finditer(script):
        if not _RUN_CHECK.match(script, meant.start()):
            line = script.count("\n", 0, meant.start()) + 1
            raise broken(f"{path}, line {line}", "write {{ run_check }} on a line of its own")
    runner = Path(__file__).parent / "run_check.sh"
    return _RUN_CHECK.sub(lambda _: runner.read_text("utf-8"), script)


def _fill(text: str, params: Mapping[str, str], language: str, path: Path) -> str:
    def replace(match: re.Match[str]) -> str:
        before, name, after = match.groups()
        if name not in params:
            return match[0]
        value = params[name]
        if language == "plain":  # It must not be able to start a region's marker.
            return before + value.replace("<!--", "&lt;!--") + after
        is_whole_string = before and before == after
        if not is_whole_string and _is_in_quotes(text, match.start() + len(before)):
            line = text.count("\n", 0, match.start()) + 1
            raise broken(f"{path}, line {line}", f"{{{{ {name} }}}} must not be inside a string")
        quoted = (
            shlex.quote(value) if language == "shell" else json.dumps(value, ensure_ascii=False)
        )
        return quoted if is_whole_string else before + quoted + after

    return _PLACEHOLDER.sub(replace, text)


def _is_in_quotes(text: str, position: int) -> bool:
    """There, the quotes put round a value would end the string instead of making one."""
    line = text[text.rfind("\n", 0, position) + 1 : position]
    rest = re.sub(r"""\\.|'[^']*'|"(?:\\.|[^"\\])*"|(?:^|\s)#.*""", "", line)
    return "'" in rest or '"' in rest


def _hide(head: str) -> str:
    """Braces mean something to YAML, so placeholders pass through it in disguise."""
    return re.sub(r"\{\{ *([\w-]+) *\}\}", r"⦃\1⦄", head)


def _fill_values(data: Any, params: Mapping[str, str]) -> Any:
    if isinstance(data, dict):
        return {key: _fill_values(value, params) for key, value in data.items()}
    if isinstance(data, list):
        return [_fill_values(item, params) for item in data]
    if isinstance(data, str):
        return re.sub("⦃(.*?)⦄", lambda match: params.get(match[1], f"{{{{ {match[1]} }}}}"), data)
    return data
