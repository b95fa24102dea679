"""Runs SQL on a snapshot, from any thread."""

import hashlib
import json
import threading
from collections.abc import Collection, Hashable
from functools import lru_cache
from typing import Any

import duckdb

from kgpipe.serve.snapshot import Snapshot


class Database:
    def __init__(self, snapshot: Snapshot) -> None:
        self.snapshot = snapshot
        self.schema = snapshot.schema
        self.version = hashlib.sha256(json.dumps(snapshot.manifest).encode()).hexdigest()[:16]
        self._connection = snapshot.connect()
        self._lock = threading.Lock()
        self._remembered = lru_cache(maxsize=16)(self.rows)
        self._remembering = threading.Lock()

    def shared_rows(self, sql: str, *parameters: Hashable) -> list[tuple[Any, ...]]:
        """For a costly query that several parts of a page make at once. A snapshot never changes."""
        with self._remembering:
            return self._remembered(sql, *parameters)

    def rows(self, sql: str, *parameters: object) -> list[tuple[Any, ...]]:
        with self._lock:
            cursor = self._connection.cursor()
        with cursor:
            try:
                return cursor.execute(sql, parameters).fetchall()
            except duckdb.ParserException:
                raise  # our fault, not the file's
            except duckdb.Error as error:
                raise self.snapshot.damaged(error) from error


def one_of(column: str, values: Collection[object]) -> str:
    """A test with a placeholder for each value, which DuckDB, unlike a list, pushes into the scan."""
    return f"{column} IN ({', '.join('?' * len(values))})" if values else "false"
