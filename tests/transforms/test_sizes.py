import apache_beam as beam
import pytest

from kgpipe import Mention
from kgpipe.pipeline.batches import Batch
from kgpipe.pipeline.decision import count_parts


@pytest.mark.parametrize(
    ("characters", "documents", "parts"),
    [(0, 0, 1), (10**6, 10, 4), (10**7, 10, 16), (10**9, 10, 500), (10**6, 800_000, 100)],
)
def test_parts_multiply_then_grow_then_multiply_again(characters, documents, parts):
    assert count_parts(characters, documents) == parts


def test_a_batch_survives_its_coder_and_is_sized_without_being_encoded():
    coder, batch = beam.coders.registry.get_coder(Batch).get_impl(), [Mention(0, 3, "Ada", "PER", 0)]
    assert coder.decode(coder.encode(batch)) == batch
    unpicklable = (n for n in range(3))
    assert coder.estimate_size([unpicklable] * 2) > coder.estimate_size([unpicklable]) > 0
