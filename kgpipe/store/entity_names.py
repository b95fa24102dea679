"""The names of a few entities, without opening the graph as a database."""

from collections.abc import Iterable

import pyarrow as pa
import pyarrow.compute as pc

from kgpipe.store.manifest import Manifest
from kgpipe.store.parquet import read_parquet, rows_of
from kgpipe.store.storage import Storage


def entity_names(storage: Storage, manifest: Manifest, ids: Iterable[str | None]) -> dict[str, str]:
    wanted, names = pa.array(set(ids) - {None}, pa.string()), dict[str, str]()
    for path in manifest["tables"]["entities"]:
        if len(names) == len(wanted):
            break
        table = read_parquet(storage, path, ["entity_id", "name"])
        names.update(rows_of(table.filter(pc.is_in(table["entity_id"], wanted)), "entity_id", "name"))
    return names
