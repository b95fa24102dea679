"""The current snapshot of a graph, for reading. It imports nothing heavy."""

import glob
import json
import os
import tempfile
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from kgpipe.errors import KgpipeError
from kgpipe.graph_layout import MANIFEST
from kgpipe.schema import Schema, schema_file
from kgpipe.store.manifest import Manifest, parse_manifest
from kgpipe.store.storage import LocalStorage, is_uri, open_storage, read

if TYPE_CHECKING:
    import duckdb

# Of a row of `facts`, as `withheld` has it: "40000000 USD".
VALUE_IN_WORDS = "(object_value || coalesce(' ' || currency, ''))"

_DOWNLOADS = 8  # at a time
# By type, the value of a column that came after a graph was written.
_EMPTY = {
    "bool": "false",
    "float64": "NULL::DOUBLE",
    "int32": "NULL::INTEGER",
    "string": "NULL::TEXT",
    "list<string>": "[]::TEXT[]",
    "list<span>": '[]::STRUCT(start BIGINT, "end" BIGINT)[]',
}


@dataclass(frozen=True)
class Snapshot:
    folder: Path
    manifest: Manifest
    schema: Schema
    # For a graph in a bucket, `folder` is a temporary one, into which files come as they are needed.
    uri: str | None = None
    _copy: tempfile.TemporaryDirectory[str] | None = field(default=None, compare=False)

    @classmethod
    def open(cls, folder: str | os.PathLike[str]) -> "Snapshot":
        uri = str(folder).rstrip("/") if is_uri(str(folder)) else None
        path = Path(str(folder).removeprefix("file://")).expanduser()
        try:
            data = read(open_storage(uri or str(path)), MANIFEST)
        except (FileNotFoundError, NotADirectoryError):
            cause = f"it has no {MANIFEST}" if uri or path.is_dir() else "there is no such folder"
            raise KgpipeError(
                f"No graph in {folder}: {cause}. Name the --output folder of a finished build."
            ) from None
        except OSError as error:
            raise KgpipeError(f"Cannot read {uri or path}/{MANIFEST}: {error.strerror or error}.") from error
        manifest = parse_manifest(data, str(folder))
        if missing := [key for key in ("rdf", "schema", "options") if key not in manifest]:
            raise KgpipeError(
                f"The graph in {folder} cannot be read: its {MANIFEST} has no {missing[0]!r}. "
                "Copy the newest snapshots/*/snapshot.json over it."
            )
        copy = None
        if uri:
            copy = tempfile.TemporaryDirectory(prefix="kgpipe-graph-")
            (path := Path(copy.name, "graph")).mkdir(0o700)
            (path / MANIFEST).write_bytes(data)
        return cls(path.resolve(), manifest, Schema.from_manifest(manifest), uri, copy)

    @property
    def location(self) -> str:
        return self.uri or str(self.folder)

    @property
    def base_iri(self) -> str:
        return self.manifest["options"]["base_iri"]

    def table_files(self, name: str) -> list[Path]:
        tables = self.manifest["tables"]
        if name not in tables:
            raise KgpipeError(f"The graph has no table {name!r}. Its tables are {', '.join(tables)}.")
        return self._present(tables[name])

    def rdf_files(self) -> list[Path]:
        return self._present(self.manifest["rdf"])

    def connect(self) -> "duckdb.DuckDBPyConnection":
        """An in-memory database with a view of each table's Parquet, where it lies."""
        import duckdb

        connection = duckdb.connect(
            config={
                "autoinstall_known_extensions": False,
                "python_enable_replacements": False,
                "enable_external_file_cache": False,  # the system has them cached already
                "temp_directory": "",  # else it would spill into the user's working folder
            }
        )
        connection.execute("SET enable_progress_bar = false; SET GLOBAL parquet_metadata_cache = true")
        described = json.loads(schema_file("tables.json").read_text("utf-8"))
        for name in described | self.manifest["tables"]:
            paths = self.table_files(name) if name in self.manifest["tables"] else []
            try:
                patterns = [glob.escape(str(path)) for path in paths]
                rows = (
                    connection.read_parquet(patterns, hive_partitioning=False)
                    if paths
                    else connection.sql("SELECT 0 LIMIT 0")
                )
                absent = [
                    c
                    for c in described.get(name, {"columns": ()})["columns"]
                    if c["name"] not in rows.columns
                ]
                may_lack = self.manifest["format_version"] == 1 or all(c.get("nullable") for c in absent)
                if absent and may_lack:
                    rows = rows.project(
                        ", ".join(
                            [*["*"] * bool(paths), *(f'{_EMPTY[c["type"]]} AS "{c["name"]}"' for c in absent)]
                        )
                    )
                rows.create_view(name)
            except duckdb.Error as error:
                raise self.damaged(error) from error
        return connection

    def damaged(self, cause: object) -> KgpipeError:
        return KgpipeError(
            f"The graph in {self.location} cannot be read: {str(cause).strip().partition(chr(10))[0]}. "
            "If a build has just replaced it, try again; else restore the file, or build in a new folder."
        )

    def _present(self, names: list[str]) -> list[Path]:
        missing = [name for name in names if not (self.folder / name).is_file()]
        if missing and not self.uri:
            raise self.damaged(f"{missing[0]} is missing")
        if missing:
            with ThreadPoolExecutor(_DOWNLOADS) as pool:
                list(pool.map(self._download, missing))
        return [self.folder / name for name in names]

    def _download(self, name: str) -> None:
        if not (self.folder / name).resolve().is_relative_to(self.folder):
            raise self.damaged(f"its {MANIFEST} names {name}, which lies outside it")
        try:
            LocalStorage(str(self.folder)).write(name, read(open_storage(self.location), name))
        except OSError as error:
            raise self.damaged(error) from error
