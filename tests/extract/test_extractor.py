import subprocess
import sys
import textwrap
import unicodedata
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kgpipe import Extractor, KgpipeError, Mention, Span
from kgpipe.extract.decoding.clusters import sigmoid
from kgpipe.extract.device import resolve_device
from kgpipe.extract.extractor import Predictor
from kgpipe.extract.model.folder import BUNDLED_MODELS, read_model_info

BIRTH = "Marie Curie (7 November 1867 – 4 July 1934) was a Polish physicist. She was born in Warsaw, Poland."
FILLER = "The weather stayed mild for most of that year, and the harvest was better than anyone had hoped. "


def facts(extraction, threshold=0.5):
    names = {mention.cluster: mention.text for mention in reversed(extraction.mentions)}
    return {
        (names[relation.subject_cluster], relation.predicate, names[relation.object_cluster]): relation
        for relation in extraction.relations
        if relation.confidence >= threshold
    }


@pytest.mark.parametrize("model", BUNDLED_MODELS)
def test_a_shipped_model_finds_plain_facts_with_their_evidence(model):
    found = facts(*Extractor(model, "cpu", threads=1).extract([BIRTH]))
    assert ("Warsaw", "P17", "Poland") in found
    assert found["Marie Curie", "P569", "7 November 1867"].spans == (Span(0, BIRTH.index(" She")),)
    assert Span(BIRTH.index("She"), len(BIRTH)) in found["Marie Curie", "P19", "Warsaw"].spans


def test_a_dateline_is_a_mention_but_nobodys_birth_or_death(fast_extractor):
    text = "Wednesday, July 24, 2019\n\nBoris Johnson, who was born on June 19, 1964, became prime minister."
    (extraction,) = fast_extractor.extract([text])
    assert any("July 24, 2019" in mention.text for mention in extraction.mentions)
    assert {target for _, _, target in facts(extraction, 0)} == {"June 19, 1964"}


@pytest.mark.parametrize("stored", ["model_format_1", "adapters_format_1"])
def test_a_model_stored_in_format_1_still_extracts(stored):
    """The second has two passes, each with adapters over an encoder on the hub."""
    folder = Path(__file__).parents[1] / "fixtures" / stored
    (extraction,) = Extractor(folder).extract(["Ben Rook works for Acme. Rook lives in Lima."])
    assert extraction.mentions == (
        Mention(0, 8, "Ben Rook", "Person", 0),
        Mention(19, 23, "Acme", "Firm", 1),
        Mention(25, 29, "Rook", "Person", 0),
        Mention(39, 43, "Lima", "Town", 2),
    )
    assert {fact: relation.spans for fact, relation in facts(extraction).items()} == {
        ("Ben Rook", "works_for", "Acme"): (Span(0, 24),),
        ("Ben Rook", "lives_in", "Lima"): (Span(25, 44),),
    }


def test_texts_with_nothing_to_find_are_no_error(fast_extractor):
    found = fast_extractor.extract(["", " \n", "\x00\ufffd", "Paris", "it rained and then it stopped"])
    assert [extraction.relations for extraction in found] == [()] * 5
    assert found[0].mentions == found[4].mentions == ()


def test_a_result_depends_on_its_text_alone(fast_extractor, examples):
    texts = examples[:3]
    expected = fast_extractor.extract(texts)
    assert Extractor(threads=2, device="cpu").extract(texts[::-1]) == expected[::-1]
    with ThreadPoolExecutor(3) as pool:
        assert list(pool.map(lambda text: fast_extractor.extract([text])[0], texts)) == expected


def test_saving_a_text_otherwise_moves_only_the_offsets(fast_extractor):
    clean = (
        "Irène Joliot-Curie, Marie Curie's daughter, was born in Paris and worked at the Radium Institute."
    )
    saved = unicodedata.normalize("NFD", textwrap.fill(clean, 45)).replace("\n", "\r\n").replace("'", "’")
    expected, found = fast_extractor.extract([clean, saved])
    assert [" ".join(unicodedata.normalize("NFC", m.text).split()) for m in found.mentions] == [
        mention.text for mention in expected.mentions
    ]
    assert [r.confidence for r in found.relations] == [r.confidence for r in expected.relations] != []


@pytest.mark.parametrize("separator", ["", "\n\n"])
def test_a_surname_pages_later_is_the_same_person(fast_extractor, separator):
    text = f"{BIRTH} {(FILLER * 4 + separator) * 20}Curie died on 4 July 1934 in Passy, France."
    (extraction,) = fast_extractor.extract([text])
    assert [m.text for m in extraction.mentions if m.cluster == 0] == ["Marie Curie", "Curie"]
    assert facts(extraction, 0.3)["Passy", "P17", "France"].spans[-1].end == len(text)


@pytest.fixture(scope="module")
def tiny_extractor(tiny_model):
    return Extractor(tiny_model, threads=1)


PIECES = st.sampled_from(
    ["Ada Quill works for Acme. ", "Quill lives in Oslo. ", "Ben Rook, ", "\n", "\n\n", "x" * 200, "\ud800 "]
) | st.text(max_size=8)


@settings(max_examples=30)
@given(st.lists(st.tuples(PIECES, st.integers(1, 70)), max_size=6))
def test_any_text_gives_a_well_formed_extraction(tiny_extractor, pieces):
    text = "".join(piece * times for piece, times in pieces)
    (extraction,) = tiny_extractor.extract([text])
    mentions = extraction.mentions
    assert all(mention.text == text[mention.start : mention.end] != "" for mention in mentions)
    assert all(earlier.end <= later.start for earlier, later in pairwise(mentions))
    clusters = list(dict.fromkeys(mention.cluster for mention in mentions))
    assert clusters == list(range(len({(mention.cluster, mention.type) for mention in mentions})))
    for relation in extraction.relations:
        assert len({relation.subject_cluster, relation.object_cluster} & set(clusters)) == 2
        assert 0.1 <= relation.confidence <= 1
        assert 1 <= len(relation.spans) <= 3
        assert all(0 <= start < end <= len(text) for start, end in relation.spans)


def test_blas_has_one_thread_until_the_extraction_is_whole(tiny_model):
    """Its idle threads spin, and would take a sixth of a build's processor time."""
    program = f"""
        from kgpipe.extract.extractor import Extractor, Stitcher
        from threadpoolctl import ThreadpoolController

        blas = ThreadpoolController().select(user_api="blas")
        blas.limit(limits=2)
        Stitcher.add = lambda *_: print(blas.info()[0]["num_threads"])
        Extractor({str(tiny_model)!r}, "cpu").extract(["Ben Rook works for Acme."])
        Stitcher.add()
    """
    assert subprocess.check_output([sys.executable, "-c", textwrap.dedent(program)]).split() == [b"1", b"2"]


def test_a_string_is_not_taken_for_a_list_of_characters(tiny_extractor):
    with pytest.raises(TypeError, match="list of texts"):
        tiny_extractor.extract("Ada Quill")


def test_the_cpu_path_does_not_import_torch(tiny_model):
    program = "import sys, kgpipe; kgpipe.Extractor(sys.argv[1], 'cpu').extract(['Ada'])\n"
    program += "print('torch' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", program, tiny_model], text=True) == "False\n"


def test_cuda_without_a_gpu_is_an_error():
    if resolve_device("auto") == "cuda":
        pytest.skip("this machine has a GPU")
    with pytest.raises(KgpipeError, match="needs a GPU"):
        Extractor(device="cuda")


def test_an_overconfident_model_keeps_what_its_calibration_lifts_above_the_floor(tiny_model):
    predictor = Predictor.load(read_model_info(str(tiny_model)), "cpu", reference=True)
    text = "Ada Quill works for Acme. Quill lives in Oslo."
    gentle = replace(predictor.config.calibration, confidence=(0.0, 0.25))
    predictor.config = replace(predictor.config, calibration=gentle)
    (found,) = predictor.extract([text])
    lowest = min(relation.confidence for relation in found.relations)
    assert 0.1 <= lowest < sigmoid(0.25 * -5)
