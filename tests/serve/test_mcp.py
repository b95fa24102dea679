"""Through the SDK's own client."""

import json
import os
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import anyio
import pytest
from mcp import Client, StdioServerParameters

from kgpipe.serve.mcp.server import GraphServer
from kgpipe.serve.mcp.sparql import Limits

BIRTHS = "SELECT ?who ?where { ?p wdt:P19/rdfs:label ?where ; rdfs:label ?who } ORDER BY ?who"
ENDLESS = "SELECT (COUNT(*) AS ?n) { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i . ?j ?k ?l . ?m ?o ?p }"


def call(server, tool, **arguments):
    """The answer, or the text of an error."""

    async def ask():
        async with Client(server) as client:
            return await client.call_tool(tool, arguments)

    result = anyio.run(ask)
    return result.content[0].text if result.is_error else result.structured_content


@pytest.fixture(scope="module")
def server(graph_dir):
    return GraphServer(str(graph_dir), Limits(20, 1))


@pytest.mark.slow
def test_a_session_over_standard_input_follows_a_new_snapshot(make, tmp_path):
    def build(place, predicate):
        story = make.story("d", (f"{{Ada|PER:ada}} of {{{place}|LOC:at}}", ("ada", predicate, "at", 0.9)))
        return make.graph(tmp_path, [story], snapshot=place)

    async def session():
        arguments = ["-m", "kgpipe", "mcp", str(build("London", "P19"))]
        command = StdioServerParameters(command=sys.executable, args=arguments, env=dict(os.environ))
        async with Client(command) as client:
            for place, label, following in (("London", "birth", "Leeds"), ("Leeds", "death", "York")):
                tools = {tool.name: tool for tool in (await client.list_tools()).tools}
                assert list(tools) == ["search", "entity", "paths", "sparql"]
                assert all(tool.annotations.read_only_hint for tool in tools.values())
                assert f"place of {label}" in tools["sparql"].description
                result = await client.call_tool("search", {"question": "Who is Ada?"})
                assert [hit["text"] for hit in result.structured_content["hits"]] == [f"Ada of {place}"]
                build(following, "P20")

    anyio.run(session)


def test_every_answer_cites(server):
    hit = call(server, "search", question="Who taught at the Sorbonne?")["hits"][0]
    assert (hit["doc_id"], hit["source"]) == ("pierre", "pierre.txt")
    (fact,) = call(server, "entity", name="Curie", relation="spouse")["facts"]
    assert (fact["doc_id"], fact["sentence"]) == ("curie", "Curie married Pierre Curie.")
    steps = call(server, "paths", name="Sorbonne", other_name="Marie Curie")["paths"][0]["steps"]
    assert [step["doc_id"] for step in steps] == ["pierre", "curie"]
    answer = call(server, "sparql", query=BIRTHS)
    assert answer["rows"][0] == {"who": "Marie Curie", "where": "Warsaw"} and not answer["truncated"]
    assert [(c["object"], c["doc_id"]) for c in answer["citations"]] == [
        ("Warsaw", "curie"),
        ("Paris", "pierre"),
    ]


@pytest.mark.parametrize(
    ("query", "cited"),
    [
        ("ASK { entity:marie wdt:P26 entity:pierre }", "Curie married Pierre Curie."),
        ("SELECT ?f { ?f kg:predicateLabel 'employer' }", "He taught at the Sorbonne."),
    ],
)
def test_what_a_query_names_is_cited(server, query, cited):
    assert {citation["sentence"] for citation in call(server, "sparql", query=query)["citations"]} == {cited}


def test_mistakes_are_told_to_the_agent(server):
    assert "Did you mean “Warsaw”" in call(server, "entity", name="Warsow")
    assert "paris_tx" in call(server, "paths", name="Paris", other_name="Poland")
    assert "empty" in call(server, "search", question=" ")
    assert "read-only" in call(server, "sparql", query="DELETE WHERE { ?s ?p 'Secret Service' }")


def test_results_are_bounded(server, make, tmp_path):
    answer = call(server, "sparql", query="SELECT * { ?a ?b ?c . ?d ?e ?f . ?g ?h ?i }", limit=10**9)
    assert answer["truncated"] and 0 < len(answer["rows"]) <= 200
    assert len(json.dumps(answer, ensure_ascii=False)) <= 60_000
    stories = [make.story(str(number), ("Moss grows. " * 150,)) for number in range(40)]
    other = GraphServer(str(make.graph(tmp_path, stories)), Limits(20, 1))
    assert len(call(other, "search", question="moss", limit=10**9)["hits"]) == 20


def test_a_query_is_stopped_at_the_time_limit(graph_dir):
    server = GraphServer(str(graph_dir), Limits(0.3, 1))
    assert "time limit of 0.3 s" in call(server, "sparql", query=ENDLESS)
    assert call(server, "entity", name="Poland")["id"] == "poland"


@pytest.fixture
def endpoint():
    """A host on loopback, which must hear nothing."""
    requests = []

    class Endpoint(BaseHTTPRequestHandler):
        def log_request(self, *_):
            requests.append(self.requestline)

    with ThreadingHTTPServer(("127.0.0.1", 0), Endpoint) as host:
        threading.Thread(target=host.serve_forever, args=[0.01], daemon=True).start()
        yield f"http://127.0.0.1:{host.server_port}/"
        host.shutdown()
    assert requests == []


def test_service_is_refused(server, endpoint):
    assert "SERVICE is not allowed" in call(server, "sparql", query=f"ASK {{ SERVICE <{endpoint}> {{}} }}")


@pytest.mark.parametrize(
    "query",
    [
        "ASK { ?s ?p ?o.service<URL>{} }",
        "ASK { ?s ?p 1SERVICESILENT<URL>{} }",
        "PREFIX : <URL> ASK { FILTER EXISTS { SERVICE:x {} } }",
        r"ASK { \u0053ERVICE <URL> {} }",
    ],
)
def test_service_is_refused_however_it_is_written(kgpipe, graph_dir, endpoint, query):
    code, _, err = kgpipe("query", graph_dir, query.replace("URL", endpoint), "--no_service")
    assert code == 2 and "service" in err.lower()


def test_the_word_service_is_allowed(kgpipe, graph_dir):
    query = "PREFIX service: <urn:service:> SELECT ?service { BIND('Secret Service' AS ?service) } # service"
    assert (
        kgpipe("query", graph_dir, query, "--no_service", "--format=csv")[1]
        == "service\r\nSecret Service\r\n"
    )
