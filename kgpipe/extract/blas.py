"""Keeps NumPy's matrix products on the calling thread."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from threadpoolctl import ThreadpoolController


class _SerialBlas:
    """Holds BLAS to one thread while any caller is inside, then gives the process its own setting back.

    Decoding's matrices are too small to share out, and their sums must not depend on the number of cores.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._inside = 0

    @cached_property
    def _controller(self) -> ThreadpoolController:
        """Made late, since it knows only the libraries that are loaded by then."""
        return ThreadpoolController()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._inside:
                self._limit = self._controller.limit(limits=1, user_api="blas")
            self._inside += 1
        try:
            yield
        finally:
            with self._lock:
                self._inside -= 1
                if not self._inside:
                    self._limit.restore_original_limits()


serial_blas = _SerialBlas()
