"""`kgpipe explore`: a graph in a local web page."""

import contextlib
import os
import sys
import threading
import webbrowser

from kgpipe.cli.graph_arguments import add_folder
from kgpipe.cli.main import Parser
from kgpipe.errors import KgpipeError

# The same one each time, so that bookmarks keep working.
_USUAL_PORT = 8765


def main(argv: list[str]) -> int:
    parser = Parser("kgpipe explore", "Browse a graph in a web page that only this machine can reach.")
    add_folder(parser)
    parser.add_argument("--port", type=int, help=f"default: {_USUAL_PORT}, or any free one if that is taken")
    parser.add_argument("--no_browser", action="store_true", help="print the address without opening it")
    args = parser.parse_args(argv)
    if args.port is not None and not 0 <= args.port <= 65535:
        parser.error("--port must be from 0 to 65535")

    from kgpipe.serve.explorer.server import ExplorerServer
    from kgpipe.serve.snapshot import Snapshot

    snapshot = Snapshot.open(args.folder)
    try:
        server = ExplorerServer(snapshot, _USUAL_PORT if args.port is None else args.port)
    except OSError as error:
        if args.port is not None:
            raise KgpipeError(
                f"Cannot listen on port {args.port}: {error.strerror}. Give another --port."
            ) from error
        server = ExplorerServer(snapshot, 0)
    with server, contextlib.suppress(KeyboardInterrupt):
        print(server.url, flush=True)
        print("Open this address in a browser. Press Ctrl+C to stop.", file=sys.stderr)
        if not args.no_browser and sys.stdout.isatty() and _has_screen():
            threading.Thread(target=webbrowser.open, args=[server.url], daemon=True).start()
        server.serve_forever()
    return 0


def _has_screen() -> bool:
    """Without one, `webbrowser` would start a text browser in this terminal."""
    return sys.platform != "linux" or any(map(os.environ.get, ("DISPLAY", "WAYLAND_DISPLAY", "BROWSER")))
