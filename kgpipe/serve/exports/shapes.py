"""A schema's rules as SHACL, beside the shapes that every graph satisfies."""

from collections.abc import Iterator

from kgpipe.facts.logic import Logic
from kgpipe.schema import Schema, schema_file
from kgpipe.store.rdf.vocabulary import relation_iri, type_iri

# Facts that break these are kept where their evidence is even, and marked as conflicts.
_WARNING = "sh:severity sh:Warning"


def shapes_of(schema: Schema) -> str:
    logic, shapes = Logic(schema), [schema_file("shapes.ttl").read_text("utf-8")]
    for name in schema.relations:
        if constraints := list(_constraints(schema, logic, name)):
            target = f"sh:targetSubjectsOf <{relation_iri(schema, name)}>"
            shapes.append(" ;\n    ".join(["[] a sh:NodeShape", target, *constraints]) + " .\n")
    return "\n".join(shapes)


def _constraints(schema: Schema, logic: Logic, name: str) -> Iterator[str]:
    relation, iri = schema.relations[name], f"<{relation_iri(schema, name)}>"

    def one_of(types: tuple[str, ...]) -> str:
        tests = (
            "[ sh:nodeKind sh:Literal ]"
            if schema.types[t].is_literal
            else f"[ sh:class <{type_iri(schema, t)}> ]"
            for t in types
        )
        return f"sh:or ( {' '.join(dict.fromkeys(tests))} )"

    def path(other: str, is_reversed: bool) -> str:
        own = f"<{relation_iri(schema, other)}>"
        return f"[ sh:inversePath {own} ]" if is_reversed else own

    if relation.domain:
        yield one_of(relation.domain)
    if relation.range:
        yield f"sh:property [ sh:path {iri} ; {one_of(relation.range)} ]"
    for other, is_reversed in logic.entailed[name][1:]:
        if is_reversed and (name, True) in logic.entailed[other]:
            yield f"sh:property [ sh:path {path(other, True)} ; sh:equals {iri} ]"
    for other in schema.relations:
        for is_reversed in (False, True):
            if logic.excludes(name, other, is_reversed):
                yield f"sh:property [ sh:path {path(other, is_reversed)} ; sh:disjoint {iri} ; {_WARNING} ]"
    is_nested = any(schema.types[t].kind == "place" for t in relation.range)
    if relation.single_valued and not is_nested:
        yield f"sh:property [ sh:path {iri} ; sh:maxCount 1 ; {_WARNING} ]"
