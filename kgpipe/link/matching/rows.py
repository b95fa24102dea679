"""The rows that the steps of matching take and give. A segment is the caller's number for some documents."""

from typing import NamedTuple

# The bases of edges between unlike names: a text or a catalogue says so, or the model read one document so.
STATEMENT, ONE_READING = "statement", "one reading"


class GroupedProfile(NamedTuple):
    group: str  # its name, or the must-link that it belongs to
    rank: tuple[int, float, int, str, int]  # the most informative profile has the least
    segment: int
    profile: tuple  # plain, as in the rows below, since a named tuple takes longer to decode
    marks: tuple[tuple[int, bool], ...]


class Considered(NamedTuple):
    """What became of a catalogue's entry beside one candidate."""

    partition: int
    entry_id: str
    name: str
    status: str
    score: float | None
    reason: str
    written: str | None  # the candidate's name


class Membership(NamedTuple):
    """A document's cluster belongs to a candidate."""

    segment: int
    candidate_id: str
    doc_id: str
    cluster: int
    reason: tuple  # the further fields of a `Merge`; none for the candidate's first member
    other_names: tuple  # why the cluster has several: a name, the main one, a score and a reason; or none


class Summary(NamedTuple):
    candidate_id: str
    packed: bytes
    votes: bytes
    segments: tuple[int, ...]  # those of its members, the first member's first
    entries: tuple[tuple[str, str, str], ...]  # the id, name and type of those that it matches


class InBlock(NamedTuple):
    block: str
    candidate_id: str
    match: str = ""  # how the block's name derives from the candidate's; empty if it is its own
    attested: int = 0  # the documents that use both names for it
    witnesses: tuple[tuple[str, int, str], ...] = ()  # its clusters in some of them, in a block of two names


class ToScore(NamedTuple):
    """A candidate is in a block that has a pair to score."""

    candidate_id: str
    in_block: tuple


class BlockEntry(NamedTuple):
    """An `InBlock` with its candidate."""

    block: str
    candidate_id: str
    match: str
    attested: int
    witnesses: tuple[tuple[str, int, str], ...]
    packed: bytes


class Edge(NamedTuple):
    source: str
    target: str
    score: float
    allowance: float  # the objection, as a logit, that it can outweigh
    reason: str
    clusters: tuple = ()  # the two that the reason speaks of, unless any will do
    basis: str = ""


class Neighbour(NamedTuple):
    candidate_id: str
    neighbour_id: str


class ProposedLabel(NamedTuple):
    candidate_id: str
    label: str
    neighbour_ids: list[str]  # only in the row that a candidate sends to itself


class Label(NamedTuple):
    candidate_id: str
    label: str


class InComponent(NamedTuple):
    label: str
    summary: Summary
    edges: list[Edge]


class LinkedEntity(NamedTuple):
    name: str
    key: str  # unique within a run, and no stable id
    type: str
    aliases: tuple[str, ...]
    same_as: tuple[str, ...]


class Merge(NamedTuple):
    """Why one cluster is in the same entity as another."""

    doc_id: str
    cluster: int
    name: str
    other_doc_id: str
    other_cluster: int
    other_name: str
    score: float
    reason: str


class Assignment(NamedTuple):
    """A candidate that has members in this segment belongs to an entity."""

    segment: int
    candidate_id: str
    name: str
    key: str
    merges: tuple[Merge, ...]  # of this candidate with others, if its first member is in this segment
