"""DocRED as a linked corpus. Each article is cut in two, so that its second half names things briefly, and
an entity is known by the fullest name that the article's labels give it."""

from collections import defaultdict
from typing import Any

from kgpipe.evaluation.corpora.linked import LinkedDocument
from kgpipe.evaluation.linking import Member, Problem
from kgpipe.labelled.docred import join_tokens
from kgpipe.link.names.keys import read_name
from kgpipe.link.names.variants import spelling_match, variants
from kgpipe.records import Span
from kgpipe.schema import Schema
from kgpipe.training.linking.examples import Judge

_SEPARATOR = "\t"
# Two halves of one article are far more alike than two documents on one subject.
_WITHIN_ARTICLE = 0.15


def halves(record: dict[str, Any], number: int, schema: Schema) -> list[LinkedDocument]:
    middle = len(record["sents"]) // 2
    documents = []
    for first, last in ((0, middle), (middle, len(record["sents"]))):
        text, places = join_tokens(record["sents"][first:last])
        entities = defaultdict(list)
        for mentions in record["vertexSet"]:
            described = schema.types[mentions[0]["type"]]
            name = max((mention["name"] for mention in mentions), key=len)
            link = _SEPARATOR.join([str(number), described.kind, *read_name(name, described.kind)])
            for mention in mentions:
                if first <= mention["sent_id"] < last and not described.is_literal:
                    tokens, (start, end) = places[mention["sent_id"] - first], mention["pos"]
                    entities[link].append(Span(tokens[start].start, tokens[end - 1].end))
        documents.append(LinkedDocument(f"{number}/{first}", text, dict(entities)))
    return documents


def judge_by_full_names(problem: Problem, weight: float) -> Judge:
    links = {item.member: item.gold.split(_SEPARATOR) for item in problem.items}

    def judge(a: Member, b: Member) -> tuple[bool, float] | None:
        if a not in links or b not in links:
            return None
        (article, kind, key, shape), (other_article, other_kind, other_key, other_shape) = links[a], links[b]
        if article == other_article:
            return key == other_key, weight * _WITHIN_ARTICLE
        if {kind, other_kind} == {"person", "place"}:
            return False, weight
        if not {shape, other_shape} <= {"full", "words"}:
            return None
        if key == other_key:
            return True, weight
        related = key in variants(other_key, other_kind) or other_key in variants(key, kind)
        return None if related or spelling_match(key, other_key) else (False, weight)

    return judge
