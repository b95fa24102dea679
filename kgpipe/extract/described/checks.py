"""Finds the mistakes in one relation's table."""

import difflib
import re
from collections.abc import Collection, Iterator
from dataclasses import replace
from typing import Any

from kgpipe.errors import KgpipeError
from kgpipe.extract.described.definition import Definition, Example
from kgpipe.extract.model.folder import CONFIDENCE_FLOOR
from kgpipe.records import Span
from kgpipe.schema import Schema
from kgpipe.settings import parse_settings
from kgpipe.text.printing import printable

_LISTS = ("says", "subject", "object", "implies", "excludes", "right", "wrong")
_ENDS = ("subject", "object")
_CALLED = {
    "domain": "subject",
    "range": "object",
    "threshold": "min_confidence",
    "examples": "right and wrong",
}
_LONGEST_WORDING = 200  # characters
# A prefixed name, such as schema:funder, would pass for an IRI of the scheme "schema".
_FULL_IRI = re.compile(r"[a-z][a-z0-9+.-]*://.|urn:.|tag:.", re.IGNORECASE)


def name_key(name: str) -> str:
    """Corrections and `--relation` do not tell names with one key apart."""
    return re.sub(r"[\s_-]+", "_", name.strip().lower())


def parse_table(name: str, table: Any, schema: Schema | None) -> tuple[Definition, list[str]]:
    """The definition has the keys that are right, so that one mistake hides no other."""
    if not isinstance(table, dict):
        return Definition(), [f'this is no table. Write [{name}] on a line, then says = "..."']
    values, problems = {}, []
    for key, value in table.items():
        value = [value] if key in _LISTS and isinstance(value, str | dict) else value
        try:
            values[key] = getattr(parse_settings(Definition, {key: value}, ""), key)
        except KgpipeError as error:
            called = f"{key} is unknown (write {_CALLED[key]})" if key in _CALLED else ""
            form = ' (an example is { subject = "A", object = "B", text = "A sued B." })'
            cause = str(error).removeprefix(": ").removesuffix(".") + form * (key in ("right", "wrong"))
            problems.append(called or cause)
    definition = Definition(**values)
    if table.get("says", []) == []:
        problems.append('says is missing. Give a sentence such as "{subject} is a supplier of {object}"')
    if schema:
        spelled = {key.casefold(): key for key in schema.types} | {key: key for key in schema.types}
        subject, target = (
            tuple(sorted({spelled.get(each) or spelled.get(each.strip().casefold(), each) for each in types}))
            for types in (definition.subject, definition.object)
        )
        definition = replace(definition, subject=subject, object=target)
        problems += _check_types(definition, schema)
    for check in (_check_wordings, _check_values, _check_examples):
        problems += check(definition)
    return definition, [*_check_name(name, schema), *problems]


def check_references(definition: Definition, known: Collection[str]) -> Iterator[str]:
    named = [
        (key, name.removeprefix("^")) for key in ("implies", "excludes") for name in getattr(definition, key)
    ]
    for key, name in named + [("inverse", name) for name in [definition.inverse] if name is not None]:
        if name not in known:
            near = difflib.get_close_matches(name, known, n=1)
            remedy = f"did you mean {near[0]}?" if near else "the model's go by their ids, such as P749"
            yield f"{key} names {name!r}, which is no relation ({remedy})"


def places_of(name: str, text: str) -> list[Span]:
    pattern = rf"(?<!\w){re.escape(name.strip())}(?!\w)"
    return [Span(*match.span()) for match in re.finditer(pattern, text)] if name.strip() else []


def ends_of(example: Example) -> tuple[list[Span], list[Span]]:
    """Where the text names its subject and its object. Where one name holds the other, the longer counts."""
    subjects, objects = (places_of(name, example.text) for name in (example.subject, example.object))

    def outside(spans: list[Span], others: list[Span]) -> list[Span]:
        return [s for s in spans if not any(o.start <= s.start and s.end <= o.end for o in others)]

    return outside(subjects, objects), outside(objects, subjects)


def _check_name(name: str, schema: Schema | None) -> Iterator[str]:
    if printable(name) != name or name != name.strip() or not re.match(r"\w", name):
        yield "a name must begin with a letter or a digit, and have no control characters or space at its end"
    for key, relation in schema.relations.items() if schema else ():
        if name_key(key) == name_key(name):
            yield f"the name clashes with the model's relation {key} ({relation.label}). Choose another"


def _check_wordings(definition: Definition) -> Iterator[str]:
    for says in definition.says:
        for end in _ENDS:
            if (count := says.count(f"{{{end}}}")) != 1:
                fault = f"has {{{end}}} {count} times, not once" if count else f"lacks {{{end}}}"
                yield f"says {says!r:.80} {fault}"
        for other in (word for word in re.findall(r"\{(\s*[^\W\d]\w*\s*)\}", says) if word not in _ENDS):
            yield f"says has {{{other}}}, but the only placeholders are {{subject}} and {{object}}"
        if not re.search(r"\w", re.sub(r"\{\w+\}", "", says)):
            yield f"says {says!r:.80} has no words of its own"
        if len(says) > _LONGEST_WORDING:
            yield f"says has {len(says):,} characters. Keep to one clause of at most {_LONGEST_WORDING}"


def _check_types(definition: Definition, schema: Schema) -> Iterator[str]:
    usable = {name: t for name, t in schema.types.items() if t.kind != "job_title"}  # a title is no mention
    for end in _ENDS:
        takes_literals = end == "object" and not definition.symmetric
        allowed = {name: t for name, t in usable.items() if takes_literals or not t.is_literal}
        choices = ", ".join(f"{name} ({entity_type.label})" for name, entity_type in allowed.items())
        for name in (name for name in getattr(definition, end) if name not in allowed):
            role = f"the {end}" + " of a symmetric relation" * definition.symmetric
            fault = f"cannot be {role}" if name in schema.types else "is unknown"
            yield f"{end} has the type {name!r}, which {fault}. Choose from {choices}"


def _check_values(definition: Definition) -> Iterator[str]:
    if definition.iri and not _is_full_iri(definition.iri):
        yield f"iri {definition.iri!r} is no full IRI, such as https://example.org/terms#supplierOf"
    if definition.min_confidence is not None and not CONFIDENCE_FLOOR <= definition.min_confidence <= 1:
        yield f"min_confidence must lie from {CONFIDENCE_FLOOR} to 1, not {definition.min_confidence:g}"
    if printable(definition.label) != definition.label:
        yield "label must be one line"
    if definition.symmetric and definition.acyclic:
        yield "it cannot be both symmetric and acyclic"
    for key in ("single_valued", "one_at_a_time") if definition.event else ():
        if getattr(definition, key):
            yield f"an event cannot be {key}, since a later one does not undo an earlier"


def _is_full_iri(iri: str) -> bool:
    import pyoxigraph

    try:
        return bool(_FULL_IRI.match(pyoxigraph.NamedNode(iri).value))
    except ValueError:
        return False


def _check_examples(definition: Definition) -> Iterator[str]:
    for key in ("right", "wrong"):
        for number, example in enumerate(getattr(definition, key), 1):
            for end, places in zip(_ENDS, ends_of(example), strict=True):
                if not places:
                    name = getattr(example, end)
                    yield f"{key} example {number} has the {end} {name!r}, which its text does not name"
    for example in (example for example in definition.right if example in definition.wrong):
        yield f"{example.text!r:.80} is both a right and a wrong example"
