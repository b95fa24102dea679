"""Reading a graph in the explorer's page."""

import re
from pathlib import Path

import pytest
from playwright.sync_api import expect

from tests.serve.browser import click_drawn, drawn, expect_nodes
from tests.stories import Story, write_graph

pytestmark = pytest.mark.slow
PHONE = {"width": 390, "height": 844}
OFF_THE_CANVAS = """cy.nodes().map((node) => node.renderedBoundingBox())
    .filter(({ x1, y1, x2, y2 }) => x1 < 0 || y1 < 0 || x2 > cy.width() || y2 > cy.height()).length"""


@pytest.fixture
def url(serve, graph_dir):
    return serve(graph_dir).url


@pytest.fixture(scope="module")
def hub_dir(tmp_path_factory):
    """Peru has 100 towns, and three poets."""
    towns = [
        (f"{{Town {n}|LOC:t{n}}} is in {{Peru|LOC:peru}}.", (f"t{n}", "P17", "peru", 0.9)) for n in range(100)
    ]
    born = [
        (f"{{Poet {n}|PER:p{n}}} was born in {{Peru|LOC:peru}}.", (f"p{n}", "P19", "peru", 0.9))
        for n in range(3)
    ]
    return write_graph(tmp_path_factory.mktemp("hub"), [Story("d", *towns, *born)])


def test_search_expand_and_open_evidence(page, url, tables):
    page.goto(url)
    expect(page.locator(".figures")).to_have_text(f"5documents19entities{len(tables['facts'])}facts")
    page.fill("#search", "skłodow")
    page.get_by_role("option", name="also called Maria Skłodowska").click()
    expect(page.locator("#subject h1")).to_have_text("Marie Curie")
    expect_nodes(page, "marie", "pierre", "warsaw")

    click_drawn(page, "#pierre")
    expect_nodes(page, "marie", "pierre", "warsaw", "paris", "sorbonne")
    expect(page.locator("#subject h1")).to_have_text("Pierre Curie")

    click_drawn(page, "edge[target = 'warsaw']")
    for _ in ("now", "from the bookmark"):
        first = page.locator("#evidence blockquote").first
        expect(first.locator("mark.subject")).to_have_text(["Marie Curie", "Curie"])  # after an emoji
        expect(first.locator("mark.object")).to_have_text(["Warsaw"])
        evidence = "".join(first.locator(".evidence").all_text_contents())
        assert evidence == "🧪 Marie Curie was born in Warsaw on 7 November 1867."
        expect(page.locator("#evidence .card")).to_have_count(2)
        expect_nodes(page, "marie", "pierre", "warsaw", "paris", "sorbonne")
        page.reload()
    page.go_back()
    expect(page.locator("#evidence")).to_be_hidden()


def test_filters_apply_to_the_list_and_the_drawing(page, url):
    page.goto(url + "#entity=pierre")
    expect(page.locator("#subject .fact")).to_have_count(4)
    page.fill("#min", "0.6")
    expect_nodes(page, "pierre", "paris", "marie")
    page.select_option("#relation", label="spouse")
    expect_nodes(page, "pierre", "marie")
    expect(page.locator("#subject .fact .main")).to_have_text(["Marie Curie"])
    assert page.url.endswith("#entity=pierre&relation=P26&min=0.6")


def test_conflicts_merges_and_old_bookmarks(page, url):
    page.goto(url + "#tab=conflicts")
    expect(page.locator("#subject .fact .conflict")).to_have_count(2)
    page.locator("#subject .fact .confidence").first.click()
    expect(page.locator(".rivals .fact")).to_contain_text(["1868"])

    page.goto(url + "#entity=sklodowska&tab=merges")
    expect(page.locator(".merge")).to_contain_text("Maria Skłodowska = Marie Curie0.93similar names")
    expect_nodes(page, "marie", "pierre", "warsaw")
    page.goto(url + "#entity=gone")
    expect(page.get_by_role("alert")).to_contain_text("no entity with this id")


def test_awkward_names_stay_text(page, url, awkward_names):
    page.goto(url + "#entity=club")
    expect(page.locator("#subject .fact")).to_have_count(9)
    assert page.locator(".aliases li").all_text_contents() == awkward_names
    page.locator("#subject .fact", has_text="<script>").locator(".confidence").click()
    expect(page.locator("#evidence blockquote mark.subject")).to_have_text(awkward_names[3])
    page.get_by_text("Documents (1)").click()
    page.fill("#search", "<script>")
    expect(page.get_by_role("option", name="<script>")).to_have_count(3)
    assert page.locator("main script, main img, main b, #matches img, a[href^=javascript]").count() == 0
    assert page.evaluate("window.hacked") is None


def test_a_large_entity_comes_a_page_at_a_time(page, serve, make, tmp_path):
    towns = [
        (f"{{Town {n}|LOC:t{n}}} is in {{Peru|LOC:peru}}.", (f"t{n}", "P17", "peru", 0.9)) for n in range(70)
    ]
    page.goto(serve(make.graph(tmp_path, [make.story("d", *towns)])).url + "#entity=peru")
    page.get_by_role("button", name="10 more").click()
    expect(page.locator("#subject .fact")).to_have_count(70)
    assert len(set(page.locator("#subject .fact .main").all_text_contents())) == 70
    expect(page.locator("#caption")).to_contain_text("18 of 70 facts")
    click_drawn(page, "#peru")
    expect(page.locator("#caption")).to_contain_text("36 of 70 facts")
    page.locator("#subject .fact .confidence").first.click()
    page.get_by_role("button", name="Whole document").click()
    expect(page.locator("#evidence blockquote mark.object")).to_have_count(70)


def test_the_whole_page_follows_a_rebuild(page, serve, tmp_path):
    def born(doc_id, confidence):
        sentence = "{Ada|PER:ada} was born in {Oslo|LOC:oslo}.", ("ada", "P19", "oslo", confidence)
        return Story(doc_id, sentence, ("Filler. " * 40 + f"End of {doc_id}.",), title=doc_id)

    url = serve(write_graph(tmp_path, [born("first", 0.8)], "old")).url
    page.goto(url + "#relation=P19")
    page.locator("#subject .sources").click()
    expect(page.locator("#evidence .card .title")).to_have_text(["first"])
    job = Story("job", ("{Ada|PER:ada} joined {Acme|ORG:acme}.", ("ada", "P108", "acme", 0.9)))
    write_graph(tmp_path, [born("first", 0.8), born("surer", 0.95), job], "new")

    expect(page.locator("#notice")).to_contain_text("rebuilt")
    expect(page.locator(".figures")).to_contain_text("3documents")
    expect(page.locator("#relation option")).to_have_text(["all", "employer", "place of birth"])
    expect(page.locator("#evidence .card .title")).to_have_text(["surer", "first"])
    page.get_by_role("button", name="Whole document").last.click()
    expect(page.locator("#evidence blockquote").last).to_contain_text("End of first.")


def test_a_shared_link_keeps_the_branch_of_a_merged_entity(page, url):
    page.goto(url + "#entity=paris&open=paris&open=sklodowska")
    expect_nodes(page, "paris", "france", "pierre", "marie", "warsaw")
    expect(page).to_have_url(re.compile("open=paris&open=marie$"))


def test_search_shows_more_matches_and_opens_a_name_before_an_alias(page, serve, tmp_path):
    towns = Story("towns", *((f"{{Town {n}|LOC:t{n}}}",) for n in range(14)), ("{Bush|LOC:village}",))
    known = [Story(f"d{n}", ("{George Bush|PER:george}, or {Bush|PER:george}",)) for n in range(3)]
    page.goto(serve(write_graph(tmp_path, [towns, *known])).url)
    expect(page.locator(".figures")).to_be_visible()
    page.fill("#search", "town")
    page.get_by_role("option", name="These are the first 10").click()
    expect(page.get_by_role("option", name=re.compile(r"^Town \d"))).to_have_count(14)
    page.fill("#search", "bush")
    page.press("#search", "Enter")
    expect(page.locator("#subject h1")).to_have_text("Bush")


def test_a_question_and_a_path(page, url):
    page.goto(url + "#entity=sorbonne")
    page.get_by_role("button", name="Connect to").click()
    page.keyboard.type("Warsaw")
    page.keyboard.press("Enter")
    expect(page.locator(".path > .title").first).to_have_text(
        "Sorbonne › Pierre Curie › Marie Curie › Warsaw"
    )
    expect(page.locator(".path").first).to_contain_text("Curie married Pierre Curie.")
    expect_nodes(page, "sorbonne", "pierre", "marie", "warsaw")

    page.fill("#search", "Where did Pierre Curie teach, at the Sorbonne?")
    page.press("#search", "Enter")
    expect(page.locator(".hit").first).to_contain_text("He taught at the Sorbonne.")
    page.locator(".hit .title a").first.click()
    expect(page.locator("#evidence .document")).to_contain_text("Paris lies in France.")


def test_what_has_ended_and_what_is_withheld(page, serve, tmp_path):
    story = Story(
        "ada",
        ("{Ada|PER:ada} has worked for {Globex|ORG:globex} since 2015.", ("ada", "P108", "globex", 0.8)),
        (
            "{Ada|PER:ada} worked for {Acme|ORG:acme} from 2001 to 2009.",
            ("ada", "P108", "acme", 0.9, "ended"),
        ),
        ("{Ada|PER:ada} was born in {1970|TIME:year}.", ("ada", "P569", "year", 0.7)),
        ("{Ada|PER:ada} is a citizen of {Peru|LOC:peru}.", ("ada", "P27", "peru", 0.99)),
        ("{Ada|PER:ada} was not born in {Oslo|LOC:oslo}.", ("ada", "P19", "oslo", 0.9, "denied")),
    )
    page.goto(serve(write_graph(tmp_path, [story])).url + "#entity=ada")
    expect(page.locator("#subject .fact .words")).to_have_text(["Globex", "Acme", "Peru", "1970"])
    expect(page.locator("#subject .fact", has_text="Acme").locator(".badge")).to_have_text(
        "ended · 2001 to 2009"
    )
    page.get_by_text("Timeline (3)").click()
    expect(page.locator(".timeline time")).to_have_text(["1970", "2001", "2015"])
    page.get_by_text("Withheld (1)").click()
    expect(page.locator(".withheld")).to_contain_text("denied the text denies it")
    expect(page.locator(".withheld blockquote")).to_have_text("Ada was not born in Oslo.")
    page.get_by_role("button", name="Right").click()
    page.get_by_text("Corrections (1)").click()
    expect(page.locator(".marks .main")).to_have_text("Right: Ada — place of birth → Oslo")


def test_merges_and_aliases_are_explained_by_their_documents(page, url):
    page.goto(url + "#entity=club&tab=merges")
    expect(page.locator(".alias").first).to_contain_text("The model read it as the same as “Odd Club” within")
    expect(page.locator("#subject")).not_to_contain_text("Nothing was merged")
    page.locator(".alias").first.get_by_role("button", name="Split").click()
    expect(page.locator(".alias").first.get_by_role("button", name="Split")).to_have_attribute(
        "aria-pressed", "true"
    )

    page.goto(url + "#entity=marie&tab=merges")
    expect(page.locator(".merge .origin")).to_have_text(["poland · 2023", "curie · 2020-03-01 · original"])
    page.locator(".merge").get_by_text("poland.txt").click()
    expect(page.locator("#evidence .document mark")).to_have_text(["Maria Skłodowska"])
    page.get_by_text("Documents (2)").click()
    page.locator("#subject .card:not(.alias, .merge)").get_by_text("Two Nobel Prizes").click()
    expect(page.locator("#evidence .document")).to_contain_text("notebooks are still radioactive")


def test_on_a_phone_names_can_be_read(page, serve, hub_dir):
    page.set_viewport_size(PHONE)
    page.goto(serve(hub_dir).url)
    assert drawn(page, "cy.nodes().length") >= 5 and drawn(page, "cy.zoom() * 14") >= 10  # pixels
    canvas, legend = page.locator("#drawing").bounding_box(), page.locator("#legend").bounding_box()
    assert legend["y"] >= canvas["y"] + canvas["height"] and drawn(page, OFF_THE_CANVAS) == 0
    page.locator("#subject").get_by_text("Peru").click()
    page.locator("#subject .fact .words a").nth(50).click()
    expect(page.locator("#subject h1")).to_contain_text("Town")
    expect(page.locator("#subject h1")).to_be_in_viewport(ratio=1)
    assert page.evaluate("document.documentElement.scrollWidth") == PHONE["width"]


def test_focus_follows_the_user(page, url):
    page.goto(url + "#entity=pierre")
    opener = page.locator("#subject .sources").nth(2)
    opener.press("Enter")
    expect(page.locator("#evidence")).to_be_focused()
    page.keyboard.press("Escape")
    expect(opener).to_be_focused()

    page.locator("#fit").press("Tab")
    expect(page.locator("#cursor")).to_contain_text("Pierre Curie")
    while "Marie Curie" not in page.locator("#cursor").text_content():
        before = page.locator("#cursor").text_content()
        page.keyboard.press("ArrowRight")
        expect(page.locator("#cursor")).not_to_have_text(before)
        expect(page.locator("#cursor")).not_to_contain_text("Pierre")
    page.keyboard.press("Enter")
    expect_nodes(page, "pierre", "paris", "sorbonne", "marie", "warsaw")
    expect(page.locator("#drawing")).to_be_focused()


def test_back_skips_the_slider_and_finds_the_place_in_a_list(page, serve, hub_dir):
    page.goto(serve(hub_dir).url + "#entity=peru")
    expect(page.locator("#subject h1")).to_have_text("Peru")
    entries = page.evaluate("navigation.entries().length")
    for _ in range(3):
        page.press("#min", "ArrowRight")
    expect(page).to_have_url(re.compile(r"min=0\.03"))
    assert page.evaluate("navigation.entries().length") == entries

    expect(page.locator("#subject")).to_have_attribute("aria-busy", "false")
    page.get_by_role("button", name="43 more").click()
    town = page.locator("#subject .fact .words a").nth(95)
    name = town.text_content()
    town.click()
    expect(page.locator("#subject h1")).to_have_text(name)
    page.go_back()
    expect(town).to_be_in_viewport()
    expect(town).to_be_focused()


def test_a_hub_stays_on_the_canvas(page, serve, hub_dir):
    page.goto(serve(hub_dir).url + "#entity=peru")
    for clicks in range(1, 5):
        expect(page.locator("#caption")).to_contain_text(f"{18 * clicks} of 103")
        click_drawn(page, "#peru")
    expect(page.locator("#caption")).to_contain_text("90 of 103")
    assert drawn(page, OFF_THE_CANVAS) == 0 and drawn(page, "cy.zoom()") > 0.5


def test_the_counts_and_the_drawing_agree_with_the_lists(page, url):
    page.goto(url + "#min=0.96")
    expect(page.locator(".figures")).to_contain_text("3facts")
    expect(page.locator(".tabs")).to_contain_text("Conflicts (0)")
    expect(page.locator("#subject .row", has_text="facts")).to_have_text(["country2 facts"])
    page.locator("#subject").get_by_text("country").click()
    expect(page.locator("#subject .fact")).to_have_count(2)

    page.goto(url + "#tab=conflicts")
    expect(page.locator("#caption")).to_contain_text("conflicts")
    expect(page.locator("#subject .fact .conflict")).to_have_count(2)
    listed = page.locator("#subject .fact").evaluate_all("(rows) => rows.map((row) => row.dataset.fact)")
    assert sorted(drawn(page, "cy.edges().map((edge) => edge.data('facts')).flat()")) == sorted(listed)


def test_a_fact_passes_the_threshold_that_it_shows(page, serve, tmp_path):
    story = Story("d", ("{Ada|PER:ada} was born in {Oslo|LOC:oslo}.", ("ada", "P19", "oslo", 0.976)))
    page.goto(serve(write_graph(tmp_path, [story])).url + "#entity=ada")
    page.fill("#min", page.locator("#subject .confidence").text_content())
    expect(page).to_have_url(re.compile("min="))
    expect(page.locator("#subject")).to_have_attribute("aria-busy", "false")
    expect(page.locator("#subject .fact")).to_have_count(1)


def test_a_graph_of_format_1_opens(page, serve):
    page.goto(serve(Path(__file__).parents[1] / "fixtures" / "graph_format_1").url)
    page.locator("#subject .row a").first.click()
    page.locator("#subject .sources").first.click()
    expect(page.locator("#evidence mark.subject").first).to_be_visible()
    page.get_by_role("button", name="Wrong").click()
    page.get_by_text("Why merged").click()
    expect(page.locator(".merge").first).to_be_visible()
    page.get_by_text("Corrections (1)").click()
    expect(page.locator(".steps")).to_contain_text("the 1 correction that the graph has now")
