"""Fixtures that serve a graph and open its page in a real Chromium."""

import shutil
import threading

import pytest
from playwright.sync_api import expect, sync_playwright

from kgpipe.serve.explorer.server import ExplorerServer
from kgpipe.serve.snapshot import Snapshot

QUIET_CHROMIUM = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]
CY = "document.getElementById('drawing').cy"
DESKTOP = {"width": 1280, "height": 720}
expect.set_options(timeout=30_000)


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
        yield browser.new_page(viewport=DESKTOP)
        browser.close()


@pytest.fixture
def page(tab, serve):
    """Fails on any script error, breach of the content security policy, or request that leaves loopback."""
    problems = []
    listeners = {
        "pageerror": lambda error: problems.append(error),
        "console": lambda message: "Failed to load resource" in message.text or problems.append(message.text),
        "request": lambda request: (
            request.url.startswith("http://127.0.0.1:") or problems.append(request.url)
        ),
    }
    for event, listener in listeners.items():
        tab.on(event, listener)
    yield tab
    tab.evaluate("location.host && localStorage.clear()")
    tab.goto("about:blank")  # before its server stops
    tab.set_viewport_size(DESKTOP)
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


def drawn(page, script):
    """A value from the drawing, `cy`, once it has loaded."""
    expect(page.locator("#drawing")).to_have_attribute("aria-busy", "false")
    return page.evaluate(f"() => {{ const cy = {CY}; return {script}; }}")
