"""Decides which version of a document the graph keeps."""

import re
from collections import Counter
from collections.abc import Sequence
from typing import Any, NamedTuple

from kgpipe.pipeline.versions import Version
from kgpipe.read import file_of
from kgpipe.read.records.revisions import are_related, compare, is_correction
from kgpipe.records import Reject
from kgpipe.text.digests import digest

DUPLICATE = "duplicate_id"

_REMEMBERED = 8  # earlier texts of a document
_SHORT_HASH = 12


class Outcome(NamedTuple):
    version: Version
    name: str  # for the report, or else the reject's code
    reject: Reject | None = None


class Choice(NamedTuple):
    kept: Version
    outcomes: list[Outcome]  # of each given record
    losers: list[Outcome]  # those that change nothing for as long as the kept record is given too


def choose_version(
    stored: Version | None, given: Sequence[Version], mirror: bool, forced: bool, is_gone: bool
) -> Choice:
    """`given` are this run's records of one id. With `mirror`, the input is the whole corpus.

    `is_gone` says that it no longer has the stored version, which then outranks nothing.
    """
    given = sorted(given, key=_position)
    latest = given[0]
    for version in given[1:]:
        if _displaces(version, latest, stored):
            latest = version
    outcome = _change(stored, latest, mirror, forced)
    if stored and is_gone and outcome == "superseded":
        outcome = _change(stored, latest, mirror, forced=True)
    kept, is_refused = latest, outcome in ("spared", "superseded", "emptied")
    if stored:
        kept = stored if is_refused else _following(stored, latest)

    outcomes = []
    for version in given:
        if version is latest and outcome == "emptied":
            reason = "its text is empty, so the stored one was kept; to remove it, use --delete"
            outcomes.append(Outcome(version, outcome, Reject(version.source, outcome, reason)))
        elif version is latest and outcome != "superseded":
            outcomes.append(Outcome(version, outcome))
        elif version.text_hash == latest.text_hash and version is not latest:
            outcomes.append(Outcome(version, "repeated"))
        elif are_related(version.sketch, kept.sketch) or (
            version is latest and _was_superseded(version, kept)
        ):
            outcomes.append(Outcome(version, "superseded"))
        else:
            reason = f"its id {kept.doc_id!r} is also that of another text, at {kept.source}, which was kept"
            outcomes.append(Outcome(version, DUPLICATE, Reject(version.source, DUPLICATE, reason)))
    # A copy at another URL becomes a document when either is corrected.
    losers = [o for o in outcomes if o.version is not latest and o.version.url_hash == latest.url_hash]
    return Choice(_remembering(kept, given), outcomes, [] if is_refused else losers)


def ids_by_url(stored: Sequence[Version], given: Sequence[Version]) -> list[str]:
    """For records that share a URL and have no id: one id if they are versions, and not parts, of a page."""
    first = stored[0] if stored else min(given, key=_position)
    texts_in_file = Counter(key[:2] for key in {(file_of(h.source), h.revision, h.text_hash) for h in given})

    def is_version(version: Version) -> bool:
        alike = are_related if file_of(version.source) == file_of(first.source) else is_correction
        return alike(first.sketch, version.sketch) or _was_superseded(version, first)

    if len(stored) < 2 and max(texts_in_file.values()) == 1 and all(map(is_version, given)):
        return [first.doc_id] * len(given)
    known = {version.text_hash: version.doc_id for version in stored}
    return [known.get(version.text_hash, version.doc_id) for version in given]


def part_copies(stored: list[Version], given: list[Version]) -> list[tuple[list[Version], list[Version]]]:
    """One text at two URLs is one document, until it is corrected at one of them."""
    if not stored or not (url := stored[0].url_hash):
        return [(stored, given)]
    corrected = [h for h in given if h.url_hash == url and h.text_hash != stored[0].text_hash]
    others = [version for version in given if version not in corrected]
    if not corrected or all(version.url_hash == url for version in others):
        return [(stored, given)]
    doc_id = digest(url + corrected[0].text_hash)
    return [(stored, others), ([], [version._replace(doc_id=doc_id) for version in corrected])]


def _position(version: Version) -> tuple[list[Any], str]:
    """By file and line, with numbers in their own order, so that day9 comes before day10."""
    parts = re.split(r"([0-9]{1,30})", version.source)
    return [int(part) if index % 2 else part for index, part in enumerate(parts)], version.text_hash


def _displaces(version: Version, earlier: Version, stored: Version | None) -> bool:
    if not version.characters or not earlier.characters:
        return version.characters > earlier.characters
    if order := compare(version.revision, earlier.revision):
        return order > 0
    if version.text_hash == earlier.text_hash:
        return False
    is_stored = stored is not None and stored.text_hash == earlier.text_hash
    return not is_stored or are_related(version.sketch, earlier.sketch)


def _change(stored: Version | None, version: Version, mirror: bool, forced: bool) -> str:
    if stored is None:
        return "added"
    order = compare(version.revision, stored.revision)
    if stored.text_hash == version.text_hash:
        if compare(version.revision._replace(date=""), stored.revision) < 0 and not forced:
            return "superseded"
        ours, theirs = ((h.record_hash, h.source, h.revision) for h in (version, stored))
        return "unchanged" if ours == theirs else "metadata_edited"
    if version.is_incomplete and stored.characters > version.characters:
        return "spared"
    if forced:
        return "edited"
    if stored.characters and not version.characters:
        return "emptied"
    if version.doc_id == version.source:  # a file is its own latest version
        return "edited"
    if mirror and file_of(version.source) == file_of(stored.source) and not _was_superseded(version, stored):
        order = compare(version.revision._replace(date=""), stored.revision)  # the date was corrected too
    # To change a row back where it stands is an edit. To send an old feed again is not.
    sent_again = _was_superseded(version, stored) and file_of(version.source) != file_of(stored.source)
    return "superseded" if order < 0 or (order == 0 and sent_again and not mirror) else "edited"


def _following(stored: Version, version: Version) -> Version:
    """It keeps the spelling that its id had."""
    return _remembering(version._replace(doc_id=stored.doc_id, superseded=stored.superseded), [stored])


def _remembering(kept: Version, others: Sequence[Version]) -> Version:
    hashes = dict.fromkeys([*kept.superseded, *(version.text_hash[:_SHORT_HASH] for version in others)])
    hashes.pop(kept.text_hash[:_SHORT_HASH], None)
    return kept._replace(superseded=tuple(hashes)[-_REMEMBERED:])


def _was_superseded(version: Version, by: Version) -> bool:
    return version.text_hash[:_SHORT_HASH] in by.superseded
