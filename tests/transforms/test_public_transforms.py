import apache_beam as beam
from apache_beam.runners.portability.fn_api_runner import FnApiRunner
from apache_beam.testing.util import assert_that, equal_to

from kgpipe import Extractor
from kgpipe.transforms import ExtractDocuments, ReadDocuments
from tests.builds import CORPUS, write_corpus


def test_reading_and_extracting_in_a_users_own_pipeline(tiny_model, tmp_path):
    corpus = write_corpus(tmp_path / "corpus.jsonl", CORPUS, ["{broken"])
    expected = list(zip(CORPUS, Extractor(tiny_model).extract(list(CORPUS.values())), strict=True))
    with beam.Pipeline(FnApiRunner()) as pipeline:
        documents, rejects = pipeline | ReadDocuments(corpus)
        extracted, failures = documents | ExtractDocuments(tiny_model)
        by_id = extracted | beam.MapTuple(lambda document, extraction: (document.doc_id, extraction))
        sources = (rejects, failures) | beam.Flatten() | beam.Map(lambda reject: reject.source)
        assert_that(by_id, equal_to(expected), label="extractions")
        assert_that(sources, equal_to([f"{corpus}:5"]), label="rejects")


def test_one_carried_field_needs_no_list(tmp_path):
    corpus = tmp_path / "corpus.csv"
    corpus.write_text(f"text,desk\n{CORPUS['a']},north\n")
    with beam.Pipeline(FnApiRunner()) as pipeline:
        documents, _ = pipeline | ReadDocuments([corpus], carry_fields="desk")
        assert_that(documents | beam.Map(lambda document: document.fields), equal_to([(("desk", "north"),)]))
