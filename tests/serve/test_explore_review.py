"""Reviewing, auditing and correcting a graph in the explorer's page."""

import contextlib
import csv
import shlex

import pytest
from playwright.sync_api import expect

from tests.builds import CORPUS, NEWCOMER, Output, run, text, write_corpus
from tests.stories import Story, write_graph

pytestmark = pytest.mark.slow


def visit(page, name):
    page.fill("#search", name)
    page.press("#search", "Enter")
    expect(page.locator("#subject h1")).to_have_text(name)


def download(page, folder):
    with page.expect_download() as started:
        page.get_by_role("link", name="Download").click()
    started.value.save_as(path := folder / started.value.suggested_filename)
    return list(csv.reader(path.read_text("utf-8-sig").splitlines()))[1:]


def press(page, key, then):
    expect(page.locator(".details")).to_have_attribute("aria-busy", "false")
    page.keyboard.press(key)
    expect(page.locator(".details > h2")).to_have_text(then)


def test_three_mistakes_are_mended_in_the_open_page_and_stay_mended(page, serve, tiny_model, tmp_path):
    graph, corpus = Output(tmp_path / "my graph"), tmp_path / "corpus.jsonl"
    (earlier := tmp_path / "earlier.csv").write_text(
        "action,name,other_name,predicate\nwrong_fact,Dov Lark,Perth,lives_in\n"
    )
    texts = CORPUS | {"e": NEWCOMER}
    graph.build("--input", write_corpus(corpus, texts), "--model", tiny_model, "--corrections", earlier)
    page.goto(serve(graph.path).url)
    expect(page.locator(".figures")).to_contain_text("5documents")

    visit(page, "Ben Rook")
    page.locator("#subject .fact", has_text="Lima").locator(".sources").click()
    page.get_by_role("button", name="Wrong").click()
    expect(page.locator("#subject [data-verdict=wrong] .words")).to_have_text("Lima")
    visit(page, "Ada Quill")
    page.get_by_text("Why merged").click()
    page.locator(".merge", has_text="same name").get_by_role("button", name="Split").click()
    visit(page, "Globex")
    page.get_by_role("button", name="Merge with").click()
    page.keyboard.type("Initech")
    page.keyboard.press("Enter")
    page.get_by_text("Corrections (3)").click()
    page.reload()
    expect(page.locator(".marks li")).to_have_count(3)
    assert len(download(page, tmp_path)) == 4
    program, *arguments = shlex.split(page.locator("#command").text_content())
    visit(page, "Ben Rook")
    with contextlib.chdir(tmp_path):
        assert program == "kgpipe" and run(*arguments)[0] == 0
    expect(page.locator("#notice")).to_contain_text("now has 3 corrections of yours")
    expect(page.locator("#corrections")).to_have_text("Corrections")

    def expect_mended(employers_of_ben):
        expect(page.locator("#subject .fact .words")).to_have_count(employers_of_ben)
        expect(page.locator("#subject .group", has_text="Lima")).to_have_count(0)
        page.fill("#search", "Ada Quill")
        expect(page.get_by_role("option", name="1 document")).to_have_count(2)
        page.fill("#search", "Initech")
        page.press("#search", "Enter")
        expect(page.locator("#subject .fact .words a").filter(has_text="Cleo Marsh")).to_be_visible()
        page.locator("#subject").get_by_text("Dov Lark").click()
        expect(page.locator(".tabs")).to_contain_text("Facts (1)Withheld (1)")
        visit(page, "Ben Rook")

    expect_mended(1)
    page.get_by_role("button", name="Dismiss").click()
    graph.build("--input", write_corpus(corpus, texts | {"f": text("Ben Rook", "Initech", "Lima")}))
    expect(page.locator("#notice")).to_contain_text("rebuilt")
    expect_mended(2)


def test_the_review_queue_works_from_the_keyboard(page, serve, graph_dir, tmp_path):
    page.goto(serve(graph_dir).url + "#view=review")
    expect(page.locator(".items .note").first).to_contain_text("conflict")
    expect(page.locator(".details .claim")).to_contain_text("1868")
    size = page.locator(".items li").count()
    press(page, "n", f"2 of {size} · {size - 1} to judge")
    press(page, "n", f"3 of {size} · {size - 2} to judge")
    press(page, "u", f"2 of {size} · {size - 1} to judge")
    press(page, "y", f"3 of {size} · {size - 2} to judge")
    press(page, "j", f"4 of {size} · {size - 2} to judge")
    press(page, "y", f"5 of {size} · {size - 3} to judge")
    page.get_by_text("Corrections (3)").click()
    page.locator(".marks").get_by_role("button", name="Undo").first.click()
    expect(page.locator(".marks li")).to_have_count(2)
    assert download(page, tmp_path) == [
        ["wrong_fact", "Marie Curie", "1868", "", "", "P569"],
        ["right_fact", "Marie Curie", "1867-11-07", "", "", "P569"],
    ]


def test_an_audit_gives_precision_and_corrections(page, serve, tmp_path):
    def born(n):
        return f"{{Poet {n}|PER:p{n}}} was born in {{Oslo|LOC:oslo}}.", (
            f"p{n}",
            "P19",
            "oslo",
            0.9 if n > 1 else 0.6,
        )

    stories = [Story("d", *map(born, range(12)))]
    page.goto(serve(write_graph(tmp_path, stories)).url + "#view=audit")
    for number in range(1, 13):
        expect(page.locator(".details .confidence").first).to_be_hidden()
        is_wrong = page.locator(".details .claim .subject").text_content() in ("Poet 0", "Poet 1")
        left = f"{12 - number} to judge" if number < 12 else "all judged"
        press(page, "n" if is_wrong else "y", f"{min(12, number + 1)} of 12 · {left}")
    page.reload()
    expect(page.locator(".results .title")).to_have_text(
        "Precision 83% (95% interval 55% to 95%; 10 of 12 right)"
    )
    expect(page.locator(".advice")).to_contain_text("A threshold of 0.90 keeps about 83%")
    page.get_by_role("button", name="Add 2 wrong facts").click()
    expect(page.locator("#corrections")).to_have_text("Corrections (2)")

    write_graph(tmp_path, [Story("d", *map(born, range(2, 12)))], "corrected")
    expect(page.locator("#subject")).to_contain_text("describes the earlier one")
    expect(page.locator(".results .title")).to_contain_text("10 of 12 right")


def test_an_amount_of_a_described_relation_is_shown_and_corrected(page, serve, tmp_path):
    graph, corpus = Output(tmp_path / "kg"), tmp_path / "corpus.jsonl"
    (file := tmp_path / "mine.toml").write_text(
        '[raised]\nsays = "{subject} raised {object}"\nlabel = "<b>raised</b>"\nobject = "NUM"\nevent = true'
    )
    texts = {"a": "Vesk Foods raised $40 million in May 2019."}
    graph.build("--input", write_corpus(corpus, texts), "--relations", file)
    page.goto(serve(graph.path).url)
    visit(page, "Vesk Foods")
    expect(page.locator("#subject")).to_contain_text("<b>raised</b>")
    fact = page.locator("#subject .fact", has_text="40000000 USD")
    expect(fact).to_contain_text("in 2019-05")
    fact.locator(".sources").click()
    page.get_by_role("button", name="Wrong").click()
    page.get_by_text("Corrections (1)").click()
    assert download(page, tmp_path) == [["wrong_fact", "Vesk Foods", "40000000 USD", "", "", "raised"]]
