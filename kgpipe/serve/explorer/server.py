"""Serves the page and its data, on loopback only, and follows the graph from snapshot to snapshot."""

import contextlib
import json
import os
import re
import secrets
import socketserver
import stat
import threading
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler
from pathlib import Path
from urllib.parse import parse_qsl

from kgpipe.errors import KgpipeError
from kgpipe.graph_layout import MANIFEST
from kgpipe.serve.browse.database import Database
from kgpipe.serve.explorer import api, review_api
from kgpipe.serve.explorer.request import BadRequest, NotFound, Request
from kgpipe.serve.snapshot import Snapshot

_ROUTES = api.ROUTES | review_api.ROUTES
_LARGEST_BODY = 50_000_000
_STATIC = Path(__file__).with_name("static")
_MEDIA_TYPES = {".html": "text/html", ".css": "text/css", ".js": "text/javascript", ".svg": "image/svg+xml"}
_FILES = {"/": _STATIC / "index.html"} | {
    "/" + path.relative_to(_STATIC).as_posix(): path
    for path in _STATIC.rglob("*")
    if path.suffix in _MEDIA_TYPES
}
# Any other name would be a web site that has pointed its DNS at us. The port may be an SSH tunnel's.
_OWN_HOST = re.compile(r"(localhost|127\.0\.0\.1|\[::1\])(:\d+)?", re.IGNORECASE)
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; base-uri 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "no-referrer",
    "Cache-Control": "no-store",
}


class ExplorerServer(socketserver.ThreadingTCPServer):
    daemon_threads = True
    allow_reuse_address = os.name != "nt"  # there it would let two servers share a port
    request_queue_size = 64

    def __init__(self, snapshot: Snapshot, port: int) -> None:
        self._database = Database(snapshot)
        self._manifest_seen: bytes | None = None
        self._lock = threading.Lock()
        # Loopback is open to every user of the machine, and a private graph is not.
        is_private = os.name == "posix" and not snapshot.folder.stat().st_mode & stat.S_IROTH
        self.token = secrets.token_urlsafe() if is_private else None
        super().__init__(("127.0.0.1", port), _Handler)

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server_address[1]}/" + (f"?token={self.token}" if self.token else "")

    def database(self) -> Database:
        if self._database.snapshot.uri:  # its folder is only a copy
            return self._database
        with self._lock, contextlib.suppress(OSError):
            folder = self._database.snapshot.folder
            if (manifest := (folder / MANIFEST).read_bytes()) != self._manifest_seen:
                if (snapshot := Snapshot.open(folder)) != self._database.snapshot:
                    self._database = Database(snapshot)
                self._manifest_seen = manifest
        return self._database


class _Handler(BaseHTTPRequestHandler):
    server: ExplorerServer
    timeout = 60

    def handle(self) -> None:
        with contextlib.suppress(ConnectionError):  # the page drops requests that it no longer needs
            super().handle()

    def do_GET(self) -> None:
        path, _, query = self.path.partition("?")
        if not _OWN_HOST.fullmatch(self.headers.get("Host", "")):
            self._send_json(HTTPStatus.FORBIDDEN, {"error": "This page is served only as 127.0.0.1."})
        elif not self._has_token(query):
            self._send_json(
                HTTPStatus.FORBIDDEN, {"error": "Open the address that `kgpipe explore` printed."}
            )
        elif path in _FILES:
            self._send(HTTPStatus.OK, _MEDIA_TYPES[_FILES[path].suffix], _FILES[path].read_bytes())
        elif path in _ROUTES:
            self._answer(path, query)
        else:
            self._send_json(HTTPStatus.NOT_FOUND, {"error": "There is no such page."})

    def do_POST(self) -> None:
        """For a question too long for an address. It changes nothing either."""
        self.do_GET()

    def log_message(self, format: str, *args: object) -> None:
        """The terminal keeps the address in view, not a line for each click."""

    @property
    def _cookie(self) -> str:
        """Cookies ignore ports, so each server names its own."""
        return f"kgpipe{self.server.server_address[1]}={self.server.token}"

    def _has_token(self, query: str) -> bool:
        given = [f"{self._cookie.partition('=')[0]}={dict(parse_qsl(query)).get('token')}"]
        given += self.headers.get("Cookie", "").split("; ")
        return not self.server.token or any(
            secrets.compare_digest(g.encode(), self._cookie.encode()) for g in given
        )

    def _answer(self, path: str, query: str) -> None:
        version = None
        try:
            request = Request(dict(parse_qsl(query)), self._body())
            db = self.server.database()
            version = db.version
            status, answer = HTTPStatus.OK, _ROUTES[path](db, request)
        except KgpipeError as error:
            statuses = {NotFound: HTTPStatus.NOT_FOUND, BadRequest: HTTPStatus.BAD_REQUEST}
            status, answer = statuses.get(type(error), HTTPStatus.SERVICE_UNAVAILABLE), {"error": str(error)}
        self._send_json(status, answer, version)

    def _body(self) -> bytes:
        length = self.headers.get("Content-Length", "0")
        if not length.isdecimal() or int(length) > _LARGEST_BODY:
            raise BadRequest(f"A request may hold {_LARGEST_BODY:,} bytes at most.")
        return self.rfile.read(int(length))

    def _send_json(self, status: HTTPStatus, value: object, version: str | None = None) -> None:
        self._send(status, "application/json", json.dumps(value, default=vars).encode(), version)

    def _send(self, status: HTTPStatus, media_type: str, body: bytes, version: str | None = None) -> None:
        self.send_response(status)
        if version:  # by which the page knows that it must not mix this answer with earlier ones
            self.send_header("Graph-Version", version)
        self.send_header("Content-Type", f"{media_type}; charset=utf-8")
        self.send_header("Content-Length", str(len(body)))
        if self.server.token and status is HTTPStatus.OK:
            self.send_header("Set-Cookie", f"{self._cookie}; HttpOnly; SameSite=Strict; Path=/")
        for name, value in _HEADERS.items():
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(body)
