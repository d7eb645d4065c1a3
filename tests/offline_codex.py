"""Run the real Codex CLI against a scripted model, with no network.

    python -m tests.offline_codex --codex PATH --script turns.json --log log.jsonl -- [codex args]

The rig enters a network namespace that has only loopback, serves a mock of the
Responses API there, gives Codex a throwaway HOME and CODEX_HOME and a clean
environment, runs it on the inherited terminal in the current directory, and
returns its exit status. Everything after the first ``--`` goes to Codex. Where
namespaces are unavailable the rig exits with status 125.

The script is a JSON list; each request for a model turn takes the next reply:

    [
      "A plain text reply.",
      {"tools": [{"name": "exec", "input": "text(await tools.exec_command({cmd: 'ls'}))"}]},
      "The reply that follows the tool result."
    ]

An object as ``input`` makes a function call, and a string a freeform one. The default
model reaches the shell and ``apply_patch`` through ``exec``, which runs JavaScript.
``{cwd}`` stands for the current directory. The file is read anew for each turn. Past its
end the reply is "(end of script)". ``/compact`` takes a reply; a request for a title does not.

The log gets one JSON line per request, before the reply is sent:
``{"path": ..., "turn": index into the script or null, "body": ...}``.

Only TERM, COLORTERM, LANG, PATH, TERM_PROGRAM and CLTREE_* are inherited; add
others with ``--env``. ``--home`` keeps HOME between runs, for ``resume`` or for
hooks that were trusted.
"""

from __future__ import annotations

import argparse
import json
import os
import sys
import tempfile
import threading
import uuid
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from typing import Any

from tests import offline_claude
from tests.offline_claude import INHERITED, NO_ISOLATION, Json, isolate_network, run

PORT = 8899  # The namespace is ours alone, so a kept config.toml stays right.
CONFIG = f"""\
model_provider = "offline"
check_for_update_on_startup = false

[analytics]
enabled = false

[model_providers.offline]
name = "Offline mock"
base_url = "http://127.0.0.1:{PORT}/v1"
wire_api = "responses"
request_max_retries = 0
stream_max_retries = 0
"""


class MockApi(offline_claude.MockApi):
    """A Responses API that plays a script and logs what it is sent."""

    def takes_reply(self, path: str, body: Json) -> bool:
        return not asks_for_title(body)


def asks_for_title(body: Json) -> bool:
    schema = (body.get("text") or {}).get("format", {}).get("schema", {})
    return "title" in schema.get("properties", {})


def output_items(reply: Json) -> Iterator[Json]:
    if text := reply.get("text"):
        yield {
            "type": "message",
            "id": f"msg_{uuid.uuid4().hex}",
            "role": "assistant",
            "content": [{"type": "output_text", "text": text}],
        }
    for tool in reply.get("tools", []):
        call = {"name": tool["name"], "call_id": f"call_{uuid.uuid4().hex[:24]}"}
        if isinstance(tool["input"], str):
            yield {"type": "custom_tool_call", "input": tool["input"], **call}
        else:
            yield {"type": "function_call", "arguments": json.dumps(tool["input"]), **call}


def stream_events(reply: Json) -> Iterator[Json]:
    response = {"id": f"resp_{uuid.uuid4().hex}"}
    yield {"type": "response.created", "response": response}
    for item in output_items(reply):
        yield {"type": "response.output_item.done", "item": item}
    usage = {"input_tokens": 100, "output_tokens": 10, "total_tokens": 110}
    yield {"type": "response.completed", "response": {**response, "usage": usage}}


class Handler(BaseHTTPRequestHandler):
    server: MockApi

    def do_POST(self) -> None:
        path = self.path.partition("?")[0]
        if path != "/v1/responses":
            self.do_GET()
            return
        body = json.loads(self.rfile.read(int(self.headers.get("Content-Length", 0))) or b"{}")
        reply = self.server.answer(path, body)
        self.begin(200, "text/event-stream")
        for event in stream_events(reply):
            self.wfile.write(f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode())

    def do_GET(self) -> None:
        self.begin(404, "application/json")
        self.wfile.write(b'{"error": {"message": "not mocked"}}')

    def begin(self, status: int, content_type: str) -> None:
        self.send_response(status)
        self.send_header("Content-Type", content_type)
        self.end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        """Stay silent: the terminal belongs to Codex."""


def prepare_home(home: Path, trust: bool) -> None:
    """Point Codex at the mock, keeping whatever the config already holds."""
    path = home / ".codex" / "config.toml"
    path.parent.mkdir(parents=True, exist_ok=True)
    text = path.read_text(encoding="utf-8") if path.exists() else CONFIG
    project = f"[projects.{json.dumps(os.getcwd(), ensure_ascii=False)}]"
    if trust and project not in text:
        text += f'\n{project}\ntrust_level = "trusted"\n'
    path.write_text(text, encoding="utf-8")


def build_environment(home: Path, extra: list[str]) -> dict[str, str]:
    env = {k: v for k, v in os.environ.items() if k in INHERITED or k.startswith("CLTREE_")}
    env.update(HOME=str(home), CODEX_HOME=str(home / ".codex"))
    env.update(item.partition("=")[::2] for item in extra)
    return env


def main(argv: list[str]) -> int:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    add = parser.add_argument
    add("--codex", type=Path, required=True, help="the Codex executable")
    add("--script", type=Path, help="JSON list of the model's replies")
    add("--log", type=Path, help="file to append each request to")
    add("--home", type=Path, help="use and keep this HOME instead of a temporary one")
    add("--env", action="append", default=[], metavar="NAME=VALUE", help="set a variable")
    add("--trust-dialog", action="store_true", help="leave the folder-trust dialog unanswered")
    split = argv.index("--") if "--" in argv else len(argv)
    args = parser.parse_args(argv[:split])
    if not (args.codex.is_file() and os.access(args.codex, os.X_OK)):
        parser.error(f"not an executable file: {args.codex}")

    try:
        isolate_network()
    except OSError as error:
        print(f"cannot isolate the network: {error}", file=sys.stderr)
        return NO_ISOLATION

    temporary = tempfile.TemporaryDirectory(ignore_cleanup_errors=True)
    with temporary as scratch, MockApi(args.script, args.log, PORT, Handler) as api:
        try:
            api.replies()
        except (OSError, ValueError) as error:
            parser.error(f"cannot use {args.script}: {error}")
        threading.Thread(target=api.serve_forever, daemon=True).start()
        home = (args.home or Path(scratch)).resolve()
        prepare_home(home, trust=not args.trust_dialog)
        try:
            command = [str(args.codex.absolute()), *argv[split + 1 :]]
            return run(command, build_environment(home, args.env))
        finally:
            api.shutdown()


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
