"""The forward pass behind Beam's proxy, with a CPU standing in for the GPU."""

import pickle
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from multiprocessing import current_process
from uuid import uuid4

import numpy as np
import pytest
import torch
from apache_beam.utils.multi_process_shared import MultiProcessShared

from kgpipe.extract.extractor import Predictor
from kgpipe.extract.model.folder import read_model_info
from kgpipe.extract.torch.backend import TorchBackend
from kgpipe.extract.torch.batch import TokenBatch

STORY = "Ada Quill works for Acme. Quill lives in Oslo. Ben Rook lives in Lima."
TEXTS = [STORY, "Oslo", "", "works for", "Dov Lark works for Globex."]


@pytest.fixture
def direct(tiny_model):
    return Predictor.load(read_model_info(str(tiny_model)), "cpu", reference=True)


@pytest.fixture
def served(tiny_model, tmp_path, monkeypatch):
    """A predictor that calls through a proxy, and the model behind the proxy."""
    monkeypatch.setattr(current_process(), "authkey", current_process().authkey)  # Beam overwrites it
    made = []

    def share(make):
        made.append(pickle.loads(pickle.dumps(make))())
        return MultiProcessShared(lambda: made[0], uuid4().hex, path=tmp_path, always_proxy=True).acquire()

    return Predictor.load(read_model_info(str(tiny_model)), "cpu", share=share), made[0].model


def watch_states(model):
    """An event for each pass of the encoder, which is set when its states are freed."""
    events = []

    def watch(_, __, encoded):
        events.append(threading.Event())
        weakref.finalize(encoded.hidden, events[-1].set)

    model.encoder.register_forward_hook(watch)
    return events


@pytest.mark.parametrize("batch_tokens", [1, 1000])
def test_a_proxy_gives_the_direct_result(direct, served, batch_tokens):
    shared, _ = served
    direct.backend.batch_tokens = shared.backend.batch_tokens = batch_tokens
    expected = direct.extract(TEXTS)
    assert expected[0].relations
    assert shared.extract(TEXTS) == expected


def test_callers_that_interleave_keep_their_own_states(direct, served, monkeypatch):
    shared, _ = served
    texts, both_tagged = [STORY, TEXTS[-1]], threading.Barrier(2, timeout=30)
    expected = direct.extract(texts)
    forward, relate = shared.backend.forward, shared.backend.forward.relate

    def relate_when_both_have_tagged(*arguments):
        both_tagged.wait()
        return relate(*arguments)

    def extract(text):
        backend = TorchBackend(forward, shared.tokenizer.marker)  # one each, as processes have
        return Predictor(shared.config, shared.schema, shared.tokenizer, backend).extract([text])[0]

    monkeypatch.setattr(forward, "relate", relate_when_both_have_tagged)
    with ThreadPoolExecutor(2) as pool:
        assert list(pool.map(extract, texts)) == expected


def test_states_are_freed_when_a_caller_fails_or_disconnects(served, monkeypatch):
    shared, model = served
    freed = watch_states(model)
    monkeypatch.setattr("kgpipe.extract.torch.backend.lay_out", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        shared.extract([STORY])
    assert freed[0].is_set()

    tokens = [field.numpy() for field in TokenBatch.of(shared.tokenizer.windows(STORY))]
    with ThreadPoolExecutor(1) as caller:
        caller.submit(shared.backend.forward.tag, tokens).result()
        assert not freed[1].is_set()
    assert freed[1].wait(30)


@pytest.mark.parametrize("layer", ["encoder", "fine"])
def test_out_of_memory_frees_the_batch_and_halves_it(direct, served, layer):
    shared, model = served
    freed, sizes, room = watch_states(model), [], 2

    def small_gpu(_, inputs, __):
        assert all(event.is_set() for event in freed[:-1])
        sizes.append(len(inputs[0]))
        if sizes[-1] > room:
            raise torch.OutOfMemoryError

    getattr(model, layer).register_forward_hook(small_gpu)
    shared.backend.batch_tokens = 1000
    found = shared.extract([STORY] * 8)
    assert sizes == [8, 4, 2, 2, 2, 2]
    direct.backend.batch_tokens = shared.backend.batch_tokens
    assert found == direct.extract([STORY] * 8)
    room = 0
    with pytest.raises(torch.OutOfMemoryError):
        shared.extract([STORY])


@pytest.mark.parametrize("aggregation", ["vote", "mean"])
def test_leaving_out_low_margins_changes_no_candidate(direct, monkeypatch, aggregation):
    direct.config = replace(direct.config, decoding=replace(direct.config.decoding, aggregation=aggregation))
    windows, score = direct.tokenizer.windows(STORY), direct.backend.score
    assert np.isneginf(score(windows, (), -3.5)[0].margins).any()
    (found,) = direct.candidates(windows)
    monkeypatch.setattr(direct.backend, "score", lambda windows, known, _: score(windows, known))
    (expected,) = direct.candidates(windows)
    assert len(expected.triples)
    for name in ("clusters", "triples", "confidence_features", "evidence_features", "statuses"):
        np.testing.assert_array_equal(getattr(found, name), getattr(expected, name))
