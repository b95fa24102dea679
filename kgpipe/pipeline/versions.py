"""Decides which version of a document the graph keeps."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from kgpipe.pipeline.headers import Header
from kgpipe.read import file_of
from kgpipe.read.records.revisions import are_related, compare, is_correction
from kgpipe.records import Reject
from kgpipe.store.extractions import digest

_REMEMBERED = 8  # earlier texts of a document
_SHORT_HASH = 12


class Choice(NamedTuple):
    kept: Header
    outcomes: list[str]  # for the report: what became of each record that is no reject
    rejects: list[Reject]


def choose_version(stored: Header | None, given: Sequence[Header], mirror: bool, forced: bool) -> Choice:
    """`given` are this run's records of one id. With `mirror`, the input is the whole corpus."""
    given = sorted(given, key=_position)
    latest = given[0]
    for header in given[1:]:
        if _displaces(header, latest, stored):
            latest = header
    outcome = _change(stored, latest, mirror, forced)
    kept = latest
    if stored:
        kept = stored if outcome in ("spared", "superseded", "emptied") else _following(stored, latest)

    outcomes, rejects = [], []
    for header in given:
        if header is latest and outcome == "emptied":
            reason = "its text is empty, so the stored one was kept; to remove it, use --delete"
            rejects.append(Reject(header.source, "emptied", reason))
        elif header is latest and outcome != "superseded":
            outcomes.append(outcome)
        elif header.text_hash == latest.text_hash and header is not latest:
            outcomes.append("repeated")
        elif are_related(header.sketch, kept.sketch) or (header is latest and _was_superseded(header, kept)):
            outcomes.append("superseded")
        else:
            reason = f"its id {kept.doc_id!r} is also that of another text, at {kept.source}, which was kept"
            rejects.append(Reject(header.source, "duplicate_id", reason))
    return Choice(_remembering(kept, given), outcomes, rejects)


def ids_by_url(stored: Sequence[Header], given: Sequence[Header]) -> list[str]:
    """For records that share a URL and have no id: one id if they are versions, and not parts, of a page."""
    first = stored[0] if stored else min(given, key=_position)
    texts_in_file = Counter(key[:2] for key in {(file_of(h.source), h.revision, h.text_hash) for h in given})

    def is_version(header: Header) -> bool:
        alike = are_related if file_of(header.source) == file_of(first.source) else is_correction
        return alike(first.sketch, header.sketch) or _was_superseded(header, first)

    if len(stored) < 2 and max(texts_in_file.values()) == 1 and all(map(is_version, given)):
        return [first.doc_id] * len(given)
    known = {header.text_hash: header.doc_id for header in stored}
    return [known.get(header.text_hash, header.doc_id) for header in given]


def part_copies(stored: list[Header], given: list[Header]) -> list[tuple[list[Header], list[Header]]]:
    """One text at two URLs is one document, until it is corrected at one of them."""
    if not stored or not (url := stored[0].url_hash):
        return [(stored, given)]
    corrected = [h for h in given if h.url_hash == url and h.text_hash != stored[0].text_hash]
    others = [header for header in given if header not in corrected]
    if not corrected or all(header.url_hash == url for header in others):
        return [(stored, given)]
    doc_id = digest(url + corrected[0].text_hash)
    return [(stored, others), ([], [header._replace(doc_id=doc_id) for header in corrected])]


def _position(header: Header) -> tuple[list[Any], str]:
    """By file and line, with numbers in their own order, so that day9 comes before day10."""
    parts = re.split(r"([0-9]{1,30})", header.source)
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], header.text_hash


def _displaces(header: Header, earlier: Header, stored: Header | None) -> bool:
    if not header.characters or not earlier.characters:
        return header.characters > earlier.characters
    if order := compare(header.revision, earlier.revision):
        return order > 0
    if header.text_hash == earlier.text_hash:
        return False
    is_stored = stored is not None and stored.text_hash == earlier.text_hash
    return not is_stored or are_related(header.sketch, earlier.sketch)


def _change(stored: Header | None, header: Header, mirror: bool, forced: bool) -> str:
    if stored is None:
        return "added"
    order = compare(header.revision, stored.revision)
    if stored.text_hash == header.text_hash:
        if compare(header.revision._replace(date=""), stored.revision) < 0 and not forced:
            return "superseded"
        ours, theirs = ((h.record_hash, h.source, h.revision) for h in (header, stored))
        return "unchanged" if ours == theirs else "metadata_edited"
    if header.incomplete and stored.characters > header.characters:
        return "spared"
    if forced:
        return "edited"
    if stored.characters and not header.characters:
        return "emptied"
    if header.doc_id == header.source:  # a file is its own latest version
        return "edited"
    if mirror and file_of(header.source) == file_of(stored.source) and not _was_superseded(header, stored):
        order = compare(header.revision._replace(date=""), stored.revision)  # the date was corrected too
    # To change a row back where it stands is an edit. To send an old feed again is not.
    sent_again = _was_superseded(header, stored) and file_of(header.source) != file_of(stored.source)
    return "superseded" if order < 0 or (order == 0 and sent_again and not mirror) else "edited"


def _following(stored: Header, header: Header) -> Header:
    """It keeps the spelling that its id had."""
    return _remembering(header._replace(doc_id=stored.doc_id, superseded=stored.superseded), [stored])


def _remembering(kept: Header, others: Sequence[Header]) -> Header:
    hashes = dict.fromkeys([*kept.superseded, *(header.text_hash[:_SHORT_HASH] for header in others)])
    hashes.pop(kept.text_hash[:_SHORT_HASH], None)
    return kept._replace(superseded=tuple(hashes)[-_REMEMBERED:])


def _was_superseded(header: Header, by: Header) -> bool:
    return header.text_hash[:_SHORT_HASH] in by.superseded
