"""A labelled document, whatever format it came in."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace

from kgpipe.records import STATUSES, Mention, Relation
from kgpipe.schema import Schema

Triple = tuple[int, str, int]  # subject cluster, predicate, object cluster


@dataclass(frozen=True)
class LabelledDocument:
    doc_id: str
    text: str
    mentions: tuple[Mention, ...]  # by their start, the longer first
    relations: tuple[Relation, ...] | None  # None where relations were not labelled at all
    labelled_in: frozenset[str] | None = None  # the relations that were looked for; None is all of them
    undecided: frozenset[Triple] = frozenset()  # neither true nor false
    has_statuses: bool = False  # without them, a relation that is "stated" may have ended
    unlabelled_types: frozenset[str] = frozenset()

    def rules_on(self, subject: int | None, predicate: str, target: int | None) -> bool:
        """Whether the labels cover this relation, so that it is false unless it is listed."""
        looked_for = self.labelled_in is None or predicate in self.labelled_in
        return looked_for and (subject, predicate, target) not in self.undecided


def leave_out(document: LabelledDocument, schema: Schema, names: Collection[str]) -> LabelledDocument:
    """Notes that these relations and types were not looked for."""
    labelled_in = document.labelled_in
    if not schema.relations.keys().isdisjoint(names):
        labelled_in = frozenset(schema.relations if labelled_in is None else labelled_in).difference(names)
    return replace(document, labelled_in=labelled_in, unlabelled_types=frozenset(schema.types.keys() & names))


def label_document(
    doc_id: str, text: str, mentions: Iterable[Mention], relations: Iterable[Relation] | None
) -> LabelledDocument:
    """Checks what all formats must obey. A ValueError says what is wrong."""
    ordered = tuple(sorted(set(mentions), key=lambda mention: (mention.start, -mention.end, mention.cluster)))
    for mention in ordered:
        _check_span("the mention", mention.start, mention.end, text)
        if (found := text[mention.start : mention.end]) != mention.text:
            raise ValueError(
                f"the text at {mention.start}-{mention.end} is {found!r:.60}, but the mention says "
                f"{mention.text!r:.60} (offsets count code points, end excluded)"
            )
        _check_name("a mention's type", mention.type)
    clusters = {mention.cluster for mention in ordered}
    listed = None if relations is None else tuple(relations)
    for relation in listed or ():
        _check_name("a predicate", relation.predicate)
        if relation.status not in STATUSES:
            raise ValueError(f"the status {relation.status!r} is not one of {', '.join(STATUSES)}")
        for cluster in (relation.subject_cluster, relation.object_cluster):
            if cluster not in clusters:
                raise ValueError(
                    f"a relation {relation.predicate} names entity {cluster}, which has no mention"
                )
        for span in relation.spans:
            _check_span("the evidence", *span, text)
    return LabelledDocument(doc_id, text, ordered, listed)


def _check_span(what: str, start: int, end: int, text: str) -> None:
    if not 0 <= start < end <= len(text):
        raise ValueError(f"{what} at {start}-{end} is empty or outside the text of {len(text)} characters")


def _check_name(what: str, name: str) -> None:
    if not isinstance(name, str) or not name or name != name.strip():
        raise ValueError(f"{what} is {name!r}, not a name without padding")
