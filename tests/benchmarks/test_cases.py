"""What the default model makes of plain, denied and supposed statements. The cases are model-written."""

from pathlib import Path
from statistics import mean

from kgpipe import Graph
from tests.builds import Output, run, write_corpus


def test_most_stated_facts_are_found_and_few_false_ones(script, tmp_path):
    judged = script("cases").judge_cases(
        Path(__file__).parents[1] / "cases" / "facts.jsonl", "fast", tmp_path
    )
    shares = {kind: mean(asserted for *_, asserted in facts) for kind, facts in judged.items()}
    assert shares["expect"] >= 0.8
    assert shares["never"] <= 0.1


def test_a_denial_is_withheld_and_what_has_ended_stays_a_relation(fast_extractor):
    texts = [
        "Marlow Tiles is a subsidiary of Gantry.",
        "Marlow Tiles is not a subsidiary of Gantry.",
        "Marlow Tiles is rumoured to be a subsidiary of Gantry.",
        "Marlow Tiles is a former subsidiary of Gantry.",
    ]

    def statuses(relations):
        return [r.status for r in relations if r.predicate == "P749" and r.subject_cluster == 0]

    found = [(statuses(e.relations), statuses(e.withheld)) for e in fast_extractor.extract(texts)]
    assert found == [(["stated"], []), ([], ["denied"]), ([], ["uncertain"]), (["ended"], [])]


def test_the_evidence_for_a_pronouns_fact_includes_the_sentence_with_the_name(fast_extractor):
    sentences = ["Irena Valk is a chemist.", "The weather was mild that year.", "She was born in Tartu."]
    text = " ".join(sentences)
    (found,) = fast_extractor.extract([text])
    (birth,) = (relation for relation in found.relations if relation.predicate == "P19")
    assert [text[start:end] for start, end in birth.spans] == [sentences[0], sentences[2]]


def test_job_titles_reach_the_mentions_table_and_show(tmp_path):
    story = "Irena Valk, the chief executive of Marlow Tiles, thanked the former chairman, Tom Oakes."
    output = Output(tmp_path / "kg")
    output.build("--input", write_corpus(tmp_path / "news.jsonl", {"1": story}))
    mentions = Graph(output.path).table("mentions").to_pylist()
    assert {row["text"]: row["job_titles"] for row in mentions} == {
        "Irena Valk": ["chief executive"],
        "Marlow Tiles": [],
        "Tom Oakes": ["former chairman"],
    }
    assert "Job titles: chief executive" in run("show", output.path, "Irena Valk")[1]
