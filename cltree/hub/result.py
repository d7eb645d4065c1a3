"""What one sync did."""

from __future__ import annotations

from dataclasses import dataclass, field, fields
from datetime import UTC, datetime
from pathlib import Path

from cltree.hub.stored import load


def now() -> str:
    return datetime.now(UTC).isoformat(timespec="milliseconds")


@dataclass
class Result:
    status: str = "failed"
    error: str | None = None
    hub_path: str | None = None
    hub_head_sha: str | None = None
    local_head_sha: str | None = None
    remote_head_sha: str | None = None
    remote_tracking_ref: str | None = None
    applied_commits: list[dict[str, str]] = field(default_factory=list)
    changed_files: list[str] = field(default_factory=list)
    conflicts: list[str] = field(default_factory=list)
    warnings: list[str] = field(default_factory=list)
    snapshot: dict[str, list[str]] | None = None
    log_path: str | None = None
    started_at: str = field(default_factory=now)
    ended_at: str | None = None


def load_result(path: Path) -> Result | None:
    if (record := load(path)) is None:
        return None
    return Result(**{key.name: record[key.name] for key in fields(Result) if key.name in record})
