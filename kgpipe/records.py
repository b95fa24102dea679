"""The records that flow between stages. Offsets count code points in the document's text, end excluded."""

from dataclasses import dataclass, field
from typing import Literal, NamedTuple, get_args

Status = Literal["stated", "ended", "denied", "uncertain"]
STATUSES: tuple[Status, ...] = get_args(Status)
ASSERTED = STATUSES[:2]  # a fact that has ended stays a fact


class Span(NamedTuple):
    start: int
    end: int


@dataclass(frozen=True, slots=True)
class Document:
    doc_id: str
    source: str
    text: str
    title: str | None = None
    url: str | None = None
    date: str | None = None  # ISO 8601, as precise as the input was
    fields: tuple[tuple[str, str], ...] = ()  # further input fields that the user asked to carry
    flags: tuple[str, ...] = ()  # warnings that do not stop extraction, such as "other_language"
    version: str | None = None  # this and the next tell which of two records of one id is the later
    updated: str | None = None  # ISO 8601
    has_hashed_id: bool = field(
        default=False, compare=False
    )  # of its text as given, which may have been HTML


@dataclass(frozen=True, slots=True)
class Reject:
    source: str  # the file, and the line or row
    code: str
    reason: str


@dataclass(frozen=True, slots=True)
class Mention:
    start: int
    end: int
    text: str
    type: str  # the same for all mentions of a cluster
    cluster: int  # clusters count from 0, in order of first mention


@dataclass(frozen=True, slots=True)
class Relation:
    subject_cluster: int
    predicate: str
    object_cluster: int
    confidence: float
    spans: tuple[Span, ...]  # the one to three sentences that state it
    status: Status = "stated"


@dataclass(frozen=True, slots=True)
class JobTitle:
    start: int
    end: int
    cluster: int  # its bearer's
    confidence: float
    ended: bool = False


@dataclass(frozen=True, slots=True)
class Extraction:
    """What the model finds in one text. It depends on that text alone, so it carries no document id."""

    mentions: tuple[Mention, ...] = ()  # in order of their offsets
    relations: tuple[Relation, ...] = ()  # stated or ended
    tokens: int = 0  # what the encoder read, overlaps included
    withheld: tuple[Relation, ...] = ()  # denied or uncertain
    job_titles: tuple[JobTitle, ...] = ()
