"""One repository over HTTP on the loopback address, through git's own backend."""

import base64
import os
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


class GitServer(ThreadingHTTPServer):
    credentials = None
    """The "user:password" to insist on."""
    outages = 0
    """How many of the next fetches get a 503."""
    refused = 0
    """How many have."""

    def __init__(self, repository):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.repository = repository

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def url(self, credentials=None):
        prefix = f"{credentials}@" if credentials else ""
        return f"http://{prefix}127.0.0.1:{self.server_port}/{self.repository.name}"


class _Handler(BaseHTTPRequestHandler):
    def do_GET(self):
        server = self.server
        body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        if server.refused < server.outages:
            server.refused += 1
            return self.reply(503)
        if server.credentials:
            wanted = f"Basic {base64.b64encode(server.credentials.encode()).decode()}"
            if self.headers.get("Authorization") != wanted:
                return self.reply(401, ['WWW-Authenticate: Basic realm="git"'])
        path, _, query = self.path.partition("?")
        request = {
            "GIT_PROJECT_ROOT": str(server.repository.parent),
            "GIT_HTTP_EXPORT_ALL": "1",
            "GIT_PROTOCOL": self.headers.get("Git-Protocol", ""),
            "HTTP_CONTENT_ENCODING": self.headers.get("Content-Encoding", ""),
            "CONTENT_TYPE": self.headers.get("Content-Type", ""),
            "REQUEST_METHOD": self.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
        }
        output = subprocess.run(
            ["git", "http-backend"], input=body, env=os.environ | request, capture_output=True
        ).stdout
        headers, _, content = output.partition(b"\r\n\r\n")
        status = int(headers.split()[1]) if headers.startswith(b"Status:") else 200
        return self.reply(status, headers.decode().splitlines(), content)

    do_POST = do_GET

    def reply(self, status, headers=(), content=b""):
        self.send_response(status)
        for header in (*headers, f"Content-Length: {len(content)}"):
            self.send_header(*header.split(": ", 1))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass
