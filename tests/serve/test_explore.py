"""The server as the command starts it, and the page in a real Chromium."""

import http.client
import json
import shutil
import signal
import subprocess
import sys
import threading
import urllib.request
from urllib.parse import quote, urljoin, urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from kgpipe.serve.explorer.server import ExplorerServer
from kgpipe.serve.snapshot import Snapshot

QUIET_CHROMIUM = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
CY = "document.getElementById('drawing').cy"
expect.set_options(timeout=30_000)


def get(url, path, host=None):
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=60)
    connection.request("GET", path, headers={"Host": host} if host else {})
    response = connection.getresponse()
    return response.status, response.read()


@pytest.fixture(scope="module")
def url(graph_dir):
    command = [sys.executable, "-m", "kgpipe", "explore", str(graph_dir), "--port", "0"]
    # A shell's background job ignores Ctrl+C, and would pass that on.
    ignored = signal.signal(signal.SIGINT, signal.default_int_handler)
    process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True)
    signal.signal(signal.SIGINT, ignored)
    yield process.stdout.readline().strip()
    process.send_signal(signal.SIGINT)
    assert "Traceback" not in process.communicate(timeout=60)[1]
    assert process.returncode == 0


@pytest.fixture
def serve():
    servers = []

    def serve(folder):
        servers.append(ExplorerServer(Snapshot.open(folder), 0))
        threading.Thread(target=servers[-1].serve_forever, args=[0.05], daemon=True).start()
        return servers[-1]

    yield serve
    for server in servers:
        server.shutdown()
        server.server_close()


@pytest.fixture(scope="module")
def tab():
    chromium = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
    if chromium is None:
        pytest.skip("needs chromium on the PATH")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium, args=QUIET_CHROMIUM)
        yield browser.new_page(viewport={"width": 1280, "height": 720})
        browser.close()


@pytest.fixture
def page(tab):
    """Fails on any script error, breach of the content security policy, or request that leaves loopback."""
    problems = []
    listeners = {
        "pageerror": lambda error: problems.append(error),
        "console": lambda message: "404" in message.text or problems.append(message.text),
        "request": lambda request: (
            request.url.startswith("http://127.0.0.1:") or problems.append(request.url)
        ),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    yield tab
    for event, listener in listeners.items():
        tab.remove_listener(event, listener)
    assert problems == []


def expect_nodes(page, *ids):
    drawn = f"(ids) => {CY}?.nodes().map((node) => node.id()).sort().join() === ids"
    expect(page.locator("#drawing")).to_have_attribute("aria-busy", "false")
    for _ in range(300):
        if page.evaluate(drawn, ",".join(sorted(ids))):
            return
        page.wait_for_timeout(100)
    raise AssertionError(page.evaluate(f"{CY}.nodes().map((node) => node.id())"))


def click_drawn(page, selector):
    place = f"(s) => {CY}.$(s).map((e) => e.isNode() ? e.renderedPosition() : e.renderedMidpoint())[0]"
    page.click("#drawing", position=page.evaluate(place, selector))


def test_only_loopback_and_its_own_name_are_served(url, serve, graph_dir):
    assert serve(graph_dir).socket.getsockname()[0] == "127.0.0.1"
    assert get(url, "/", "localhost:9000")[0] == 200
    for host in ("example.org", "localhost.example.org", "127.0.0.1@example.org"):
        assert get(url, "/", host)[0] == get(url, "/api/overview", host)[0] == 403


@pytest.mark.parametrize(
    ("path", "status"),
    [
        ("/../server.py", 404),
        ("/api/entity?id=nope", 404),
        ("/api/entity", 400),
        ("/api/entity?id=marie&min=nan", 400),
        ("/api/facts?offset=-1", 400),
    ],
)
def test_a_bad_request_gets_a_message(url, path, status):
    answer = get(url, path)
    assert answer[0] == status and json.loads(answer[1])["error"]


def test_a_port_in_use_is_explained(kgpipe, url, graph_dir):
    code, _, err = kgpipe("explore", graph_dir, "--port", urlsplit(url).port)
    assert code == 2 and "another --port" in err


def test_every_awkward_name_can_be_searched(url, awkward_names):
    for number, name in enumerate(awkward_names):
        matches = json.loads(get(url, "/api/search?q=" + quote(name))[1])
        assert f"odd{number}" in [match["entity"]["id"] for match in matches]


def test_a_new_snapshot_is_served_without_a_restart(serve, make, tmp_path):
    server = serve(make.graph(tmp_path, [], snapshot="old"))
    assert json.loads(get(server.url, "/api/search?q=ada")[1]) == []
    make.graph(tmp_path, [make.story("d", ("{Ada|PER:ada}",))], snapshot="new")
    shutil.rmtree(tmp_path / "snapshots" / "old")
    assert json.loads(get(server.url, "/api/search?q=ada")[1])[0]["entity"]["name"] == "Ada"


def test_search_expand_and_open_evidence(page, url):
    page.goto(url)
    expect(page.locator(".figures")).to_have_text("5documents19entities20facts")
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
    expect(page.get_by_role("option", name="<script>")).to_have_count(2)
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


def test_a_private_graph_is_served_only_to_the_printed_address(graph_dir, tmp_path, serve):
    (folder := shutil.copytree(graph_dir, tmp_path / "kg")).chmod(0o700)
    url = serve(folder).url
    assert [get(url, path)[0] for path in ("/", "/api/overview", "/api/overview?token=x")] == [403] * 3
    assert url.rpartition("=")[2].encode() not in get(url, "/", host="example.org")[1]
    browser = urllib.request.build_opener(
        urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor()
    )
    browser.open(url)
    assert json.load(browser.open(urljoin(url, "/api/overview")))
