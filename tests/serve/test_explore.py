"""The explorer's server, as the command starts it."""

import http.client
import json
import shutil
import signal
import subprocess
import sys
import urllib.request
from urllib.parse import quote, urljoin, urlsplit

import pytest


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
        ("/api/entity?id=marie&relation=gone", 404),
        ("/api/document?id=nope", 404),
        ("/api/verdict?on=nothing", 400),
        ("/api/corrections", 400),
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
    server = serve(make.graph(tmp_path / "kg", [], snapshot="old"))
    assert json.loads(get(server.url, "/api/search?q=ada")[1]) == []
    make.graph(tmp_path / "kg", [make.story("d", ("{Ada|PER:ada}",))], snapshot="new")
    shutil.rmtree(tmp_path / "kg" / "snapshots" / "old")
    assert json.loads(get(server.url, "/api/search?q=ada")[1])[0]["entity"]["name"] == "Ada"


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


def test_a_name_is_found_without_its_strokes_ligatures_and_curly_apostrophes(serve, make, tmp_path):
    typed = {"Lech Wałęsa": "walesa", "Tromsø": "tromso", "Sinéad O’Connor": "o'connor", "Ann O'Day": "o’day"}
    typed |= {"Gießen": "giessen", "Ærø": "aero", "Đặng Thái Sơn": "dang thai son"}
    story = make.story("d", *((f"{{{name}|PER:e{n}}}",) for n, name in enumerate(typed)))
    url = serve(make.graph(tmp_path / "kg", [story])).url
    for name, text in typed.items():
        assert [m["alias"] for m in json.loads(get(url, "/api/search?q=" + quote(text))[1])] == [name]


def test_every_group_of_a_large_entity_has_a_row(serve, make, tmp_path):
    relations = "P19", "P20", "P551", "P937"
    sure = [
        (f"{{Poet {n}|PER:p{n}}}, {{Peru|LOC:peru}}.", (f"p{n}", relations[n % 4], "peru", 0.99))
        for n in range(64)
    ]
    faint = "{Lima|LOC:lima}, {Peru|LOC:peru}.", ("lima", "P17", "peru", 0.31)
    url = serve(make.graph(tmp_path / "kg", [make.story("d", *sure, faint)])).url
    groups = json.loads(get(url, "/api/entity?id=peru")[1])["groups"]
    assert sorted(len(group["facts"]) for group in groups) == [1, 15, 15, 15, 15]
