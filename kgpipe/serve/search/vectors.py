"""The passages' vectors, for a search that also compares meanings. A passage is embedded once."""

import contextlib
import os
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from kgpipe.link.concepts.encoder import embed_passage
from kgpipe.serve.search.text_index import Address, Progress, TextIndex
from kgpipe.text.digests import digest

_BATCH = 64


class Vectors:
    def __init__(self, index: TextIndex, file: Path, progress: Progress) -> None:
        self._addresses = index.addresses()
        self._rows = {address: row for row, address in enumerate(self._addresses)}
        keys = [digest(index.passage(address).indexed_text) for address in self._addresses]
        stored, known = _read(file), {}
        missing = {}
        for key, address in zip(keys, self._addresses, strict=True):
            if key in stored:
                known[key] = stored[key]
            else:
                missing[key] = address
        queue = list(missing)
        try:
            with ThreadPoolExecutor(os.cpu_count()) as pool:
                for start in range(0, len(queue), _BATCH):
                    batch = queue[start : start + _BATCH]
                    texts = [index.passage(missing[key]).indexed_text for key in batch]
                    vectors = (
                        vector.astype(np.float16).tobytes() for vector in pool.map(embed_passage, texts)
                    )
                    known.update(zip(batch, vectors, strict=True))
                    progress("Embedding", "passage", start + len(batch), len(queue))
        finally:  # what a stopped run has done is kept
            if known.keys() != stored.keys():
                pq.write_table(pa.table({"key": list(known), "vector": list(known.values())}), file)
        data = np.frombuffer(b"".join(known[key] for key in keys), np.float16)
        self._matrix = data.reshape(len(keys), len(embed_passage(""))).astype(np.float32)

    def nearest(self, vector: np.ndarray, limit: int) -> list[Address]:
        return [self._addresses[row] for row in np.argsort(-(self._matrix @ vector))[:limit]]

    def similarities(self, vector: np.ndarray, addresses: list[Address]) -> np.ndarray:
        return self._matrix[[self._rows[address] for address in addresses]] @ vector


def _read(file: Path) -> dict[str, bytes]:
    with contextlib.suppress(OSError, pa.ArrowException):  # none yet, or half written
        return dict(zip(*pq.read_table(file).to_pydict().values(), strict=True))
    return {}
