from collections import Counter
from dataclasses import replace
from itertools import product

import numpy as np
import pytest

from kgpipe import Relation
from kgpipe.extract.extractor import load_tokenizer
from kgpipe.extract.model.folder import read_model_info
from kgpipe.labelled.offsets import parse_offsets
from kgpipe.records import Span
from kgpipe.training.data.examples import make_examples
from kgpipe.training.loop.batches import TrainingBatch
from kgpipe.training.loop.trainer import plan_steps
from kgpipe.training.recipe import Dataset, Stage
from tests.tiny import STORIES


@pytest.fixture(scope="module")
def info(tiny_model):
    return read_model_info(str(tiny_model))


def examples_of(documents, info):
    tokenizer = load_tokenizer(info)
    return [example for d in documents for example in make_examples(d, True, tokenizer, info.config)]


def test_every_pair_of_mentions_gets_the_labels_of_its_clusters_and_padding_gets_none(info):
    story = parse_offsets(STORIES[0], "")
    first, second = (relation.spans[0] for relation in story.relations)
    soft = (
        Relation(0, "works_for", 1, 0.5, (Span(first.end - 1, second.start + 1),)),
        Relation(0, "lives_in", 1, 0.25, (second,)),
        Relation(2, "lives_in", 0, 1.0, ()),
    )
    documents = [
        replace(story, relations=soft),
        replace(story, mentions=story.mentions[2:]),  # the firm is gone, and its fact with it
        replace(story, mentions=(), relations=()),
    ]
    relation_names = info.config.relations
    relations, evidence = np.zeros((3, 4, 4, len(relation_names))), np.zeros((3, 4, 4, 2))
    labels = TrainingBatch.of(examples_of(documents, info), None).labels
    coreference, found_relations, found_evidence = labels.tables(len(relation_names))
    for row, document in enumerate(documents):
        for (i, head), (j, tail) in product(enumerate(document.mentions), repeat=2):
            assert coreference[row, i, j] == (head.cluster == tail.cluster)
            for r in document.relations:
                if (r.subject_cluster, r.object_cluster) == (head.cluster, tail.cluster):
                    relations[row, i, j, relation_names.index(r.predicate)] = r.confidence
                    for span, (place, sentence) in product(r.spans, enumerate((first, second))):
                        touches = span.start < sentence.end and sentence.start < span.end
                        evidence[row, i, j, place] += r.confidence * touches
    assert np.count_nonzero(relations) == 7
    np.testing.assert_array_equal(found_relations, relations)
    np.testing.assert_array_equal(found_evidence, evidence)


def test_large_batches_hold_windows_of_like_length_and_lose_none(info):
    texts = [{"text": "Acme " * length, "mentions": []} for length in range(1, 101)]
    examples = examples_of([parse_offsets(text, "") for text in texts], info)
    stage = Stage((Dataset("unread"),), epochs=3, batch_size=8)
    lengths = [
        [len(e.window.words) for e in step.examples] for step in plan_steps(stage, [examples] * 3, [0])
    ]
    assert Counter(length for batch in lengths for length in batch) == dict.fromkeys(range(1, 101), 3)
    assert sum(max(batch) * len(batch) for batch in lengths) < 1.1 * sum(map(sum, lengths))
    assert lengths[:12] != sorted(lengths[:12])
    assert sum(len(set(batch)) for batch in lengths) > 0.8 * 300
