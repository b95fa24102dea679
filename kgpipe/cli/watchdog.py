"""Ends the process on Ctrl+C, or at a limit of time or memory, while native code holds the main thread.

Oxigraph cannot be cancelled from Python, and Python handles a signal only once Oxigraph returns.
"""

import contextlib
import math
import mmap
import os
import signal
import socket
import sys
import threading
import time
from pathlib import Path
from typing import NoReturn, Self

_INTERRUPTED, _PAST_A_LIMIT = 130, 124  # as the shell and timeout(1) have them
_POLL_SECONDS = 0.05


class Watchdog:
    def __init__(self) -> None:
        self._deadline = self._most_bytes = math.inf
        self._seconds = self._gigabytes = 0.0
        self._cleanup = contextlib.ExitStack()

    def __enter__(self) -> Self:
        signals, sender = socket.socketpair()
        signals.settimeout(_POLL_SECONDS)
        sender.setblocking(False)
        thread = threading.Thread(target=self._watch, args=[signals], daemon=True)
        thread.start()
        for step in (signals.close, thread.join, sender.close):  # these run last to first
            self._cleanup.callback(step)
        is_main = threading.current_thread() is threading.main_thread()
        if is_main and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            # The interpreter writes a signal's number to this socket at once, whatever it is doing.
            self._cleanup.callback(signal.set_wakeup_fd, signal.set_wakeup_fd(sender.fileno()))
            self._cleanup.callback(
                signal.signal, signal.SIGINT, signal.signal(signal.SIGINT, lambda *_: None)
            )
        return self

    def __exit__(self, *_: object) -> None:
        self._cleanup.close()

    def limit(self, seconds: float, gigabytes: float) -> None:
        """Both count from now, and 0 is no limit."""
        self._seconds, self._gigabytes = seconds, gigabytes
        self._deadline = time.monotonic() + (seconds or math.inf)
        self._most_bytes = _resident_bytes() + (gigabytes or math.inf) * 1e9

    def _watch(self, signals: socket.socket) -> None:
        while True:
            with contextlib.suppress(TimeoutError):
                if not (received := signals.recv(64)):
                    return
                if signal.SIGINT in received:
                    _stop("interrupted", _INTERRUPTED)
            if time.monotonic() > self._deadline:
                _stop(
                    f"The query was stopped at its time limit of {self._seconds:g} s. "
                    "Narrow it, or raise --timeout.",
                    _PAST_A_LIMIT,
                )
            if _resident_bytes() > self._most_bytes:
                _stop(
                    f"The query was stopped at its memory limit of {self._gigabytes:g} GB. "
                    "Check that its patterns share variables, or raise --max_memory.",
                    _PAST_A_LIMIT,
                )


def _stop(message: str, exit_code: int) -> NoReturn:
    try:
        print(f"kgpipe: {message}", file=sys.stderr, flush=True)
    finally:
        os._exit(exit_code)


def _resident_bytes() -> int:
    if sys.platform == "darwin":
        import resource

        return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    try:
        return int(Path("/proc/self/statm").read_bytes().split()[1]) * mmap.PAGESIZE
    except OSError:
        return 0
