"""The benchmarks measure the right things. What they find is never asserted."""

from kgpipe import Extractor, Span
from tests.builds import CORPUS


def test_every_stage_of_a_real_build_is_timed(script, tiny_model, tmp_path):
    harness = script("harness")
    corpus = harness.write_corpus(tmp_path / "corpus.jsonl", CORPUS.values())
    built = harness.run_build(corpus, tmp_path / "kg", "--model", str(tiny_model))
    assert built.report["extraction"]["extracted"] == len(CORPUS)
    model = {"encoder", "tables", "tokens and decoding", "loading the model"}
    assert built.stages.keys() == {*model, harness.REST}
    assert min(built.megabytes, built.side_input_bytes, built.stages[harness.REST]) > 0


def test_time_goes_to_the_innermost_stage(script, monkeypatch):
    harness = script("harness")
    timers, clock = harness._Timers(), iter([0, 1, 3, 4, 8, 16])
    with monkeypatch.context() as patched:
        patched.setattr(harness.time, "thread_time", lambda: next(clock))
        with timers.stage("outer"):
            for _ in range(2):
                with timers.stage("inner"):
                    pass
    assert timers.seconds == {"inner": 6, "outer": 10}


def test_a_replayed_article_has_its_paragraphs_facts_under_new_names(script, tiny_model):
    large_build, paragraph = script("large_build"), "Ben Rook works for Acme. Rook lives in Lima."
    (recorded,) = Extractor(tiny_model).extract([paragraph])
    names = [Span(m.start, m.end) for m in recorded.mentions if m.type == "Person"]
    (article,) = large_build.make_articles([paragraph], [names], count=1, size=5)
    replayed = large_build.replay({large_build.outline(paragraph): recorded}, article)
    assert all(article[m.start : m.end] == m.text for m in replayed.mentions)
    assert len({m.text for m in replayed.mentions if " " in m.text}) > 1
    first = {m.cluster: m for m in reversed(replayed.mentions)}
    facts = [(r.predicate, first[r.object_cluster].text) for r in replayed.relations]
    assert sorted(facts) == [("lives_in", "Lima")] * 5 + [("works_for", "Acme")] * 5
    assert all(
        r.spans[0].start <= first[r.object_cluster].start < r.spans[-1].end for r in replayed.relations
    )
