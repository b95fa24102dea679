"""Lists of records that pass from one step to the next."""

import pickle
from typing import Any

import apache_beam as beam

_TYPICAL_RECORD_BYTES = 500


class Batch(list[Any]):
    """The element type of such a collection. Plain lists will do for its elements."""


class _BatchCoder(beam.coders.Coder):
    def encode(self, value: list[Any]) -> bytes:
        return pickle.dumps(value, pickle.HIGHEST_PROTOCOL)

    def decode(self, encoded: bytes) -> list[Any]:
        return pickle.loads(encoded)

    def estimate_size(self, value: list[Any]) -> int:
        """Beam would otherwise pickle a bundle's first batches, record by record, just to count bytes."""
        return len(value) * _TYPICAL_RECORD_BYTES


beam.coders.registry.register_coder(Batch, _BatchCoder)


def of_batches(collection: beam.PCollection) -> beam.PCollection:
    collection.element_type = Batch
    return collection
