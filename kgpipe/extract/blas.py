"""Keeps NumPy's matrix products on the calling thread."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cached_property

from threadpoolctl import ThreadpoolController


class _SerialBlas:
    """Holds BLAS to one thread while any caller is inside, then restores the process's setting.

    Decoding's matrices are too small to parallelise, and their sums must not depend on the number of cores.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._inside = 0

    @cached_property
    def _controller(self) -> ThreadpoolController:
        """Created on first use, since it finds only libraries that are already loaded."""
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
