"""Dates and IRIs mean the same to `query` and in each RDF export."""

import json

import pyoxigraph as ox
import pytest

from kgpipe.read.records.dates import iso_date

SENTENCE = ("{Ada|PER:ada} of {London|LOC:london}", ("ada", "P19", "london", 0.9))


def rows(kgpipe, folder, query):
    code, out, err = kgpipe("query", folder, query, "--format", "json")
    assert code == 0, err
    return [[term["value"] for term in row.values()] for row in json.loads(out)["results"]["bindings"]]


def test_a_date_filter_finds_a_timestamp_in_any_spelling(kgpipe, make, tmp_path):
    times = ("10:30", "10", "1030", "10:30:15+00", "10:30+0530", "10:30Z", "10:30:15.123456789Z")
    times += ("10:30:15 UTC", "10:30:15+00:19:32", "20:30-15:00")
    stories = [make.story(time, SENTENCE, date=iso_date(f"2024-03-05 {time}")) for time in times]
    folder = make.graph(tmp_path, stories)
    recent = 'FILTER(?date > "2024-03-01T00:00:00Z"^^xsd:dateTime)'
    found = rows(kgpipe, folder, f"SELECT ?id {{ ?d dcterms:identifier ?id ; dcterms:date ?date {recent} }}")
    assert sorted(found) == sorted([time] for time in times)
    assert len(rows(kgpipe, folder, f"SELECT ?f {{ ?f kg:firstSeen|kg:lastSeen ?date {recent} }}")) == 2


@pytest.mark.parametrize("base_iri", ["urn:kgpipe:id:", "kg:", "entity:", "schema:my/"])
def test_an_iri_is_the_same_in_every_format(kgpipe, make, tmp_path, base_iri):
    same_as = {"ada": ["wd:Q7259", "viaf:61632881", "schema://a/b", "kg:a b"], "london": ["Q84"]}
    folder = make.graph(tmp_path, [make.story("d", SENTENCE)], base_iri=base_iri, same_as=same_as)
    assert rows(kgpipe, folder, "SELECT ?name { ?e owl:sameAs wd:Q7259 ; rdfs:label ?name }") == [["Ada"]]

    stored = rows(kgpipe, folder, "SELECT ?s ?p ?o { ?s ?p ?o FILTER(isIRI(?o)) }")
    for name, syntax in (("turtle", ox.RdfFormat.TURTLE), ("jsonld", ox.RdfFormat.JSON_LD)):
        quads = ox.parse(kgpipe("export", folder, "--format", name, "--to", "-")[1], syntax)
        exported = [[term.value for term in q.triple] for q in quads if isinstance(q.object, ox.NamedNode)]
        assert sorted(exported) == sorted(stored), name
