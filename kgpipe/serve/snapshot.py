"""The current snapshot of a graph on a local disk, for reading. It imports nothing heavy."""

import glob
import os
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from kgpipe.errors import KgpipeError
from kgpipe.schema import Schema
from kgpipe.store.manifest import MANIFEST, Manifest, parse_manifest

if TYPE_CHECKING:
    import duckdb


@dataclass(frozen=True)
class Snapshot:
    folder: Path
    manifest: Manifest
    schema: Schema

    @classmethod
    def open(cls, folder: str | os.PathLike[str]) -> "Snapshot":
        if "://" in str(folder):
            raise KgpipeError(f"{folder} is not on this machine. Copy the folder here, and name the copy.")
        path = Path(folder).expanduser()
        try:
            data = (path / MANIFEST).read_bytes()
        except (FileNotFoundError, NotADirectoryError):
            cause = f"it has no {MANIFEST}" if path.is_dir() else "there is no such folder"
            raise KgpipeError(
                f"No graph in {folder}: {cause}. Name the --output folder of a finished build."
            ) from None
        except OSError as error:
            raise KgpipeError(f"Cannot read {path / MANIFEST}: {error.strerror}.") from error
        manifest = parse_manifest(data, str(folder))
        if missing := [key for key in ("rdf", "schema", "options") if key not in manifest]:
            raise KgpipeError(
                f"The graph in {folder} cannot be read: its {MANIFEST} has no {missing[0]!r}. "
                "Copy the newest snapshots/*/snapshot.json over it."
            )
        return cls(path.resolve(), manifest, Schema.from_manifest(manifest))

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
        for name in self.manifest["tables"]:
            patterns = [glob.escape(str(path)) for path in self.table_files(name)]
            try:
                connection.read_parquet(patterns, hive_partitioning=False).create_view(name)
            except duckdb.Error as error:
                raise self.damaged(error) from error
        return connection

    def damaged(self, cause: object) -> KgpipeError:
        return KgpipeError(
            f"The graph in {self.folder} cannot be read: {str(cause).strip().partition(chr(10))[0]}. "
            "If a build has just replaced it, try again; else restore the file, or build in a new folder."
        )

    def _present(self, names: list[str]) -> list[Path]:
        paths = [self.folder / name for name in names]
        for path in paths:
            if not path.is_file():
                raise self.damaged(f"{path.relative_to(self.folder)} is missing")
        return paths
