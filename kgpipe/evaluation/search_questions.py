"""Questions with the passages that answer them, as MuSiQue, HotpotQA, 2Wiki and HippoRAG publish them."""

import gzip
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any, NamedTuple

from kgpipe.errors import KgpipeError


class TitledPassage(NamedTuple):
    title: str
    text: str

    def document(self, titles: bool) -> str:
        return f"{self.title}\n\n{self.text}" if titles else self.text


class LabelledQuestion(NamedTuple):
    text: str
    supporting: tuple[TitledPassage | str, ...]  # passages, or documents' ids
    passages: tuple[TitledPassage, ...] = ()  # with the distractors
    single_hops: tuple["LabelledQuestion", ...] = ()


def read_questions(path: Path, half: str | None = None) -> list[LabelledQuestion]:
    """From a JSON array or JSON lines, gzipped or not. `half` is "odd" or "even", counting from 1."""
    try:
        data = path.read_bytes()
        text = (gzip.decompress(data) if data.startswith(b"\x1f\x8b") else data).decode("utf-8-sig").strip()
        lines = filter(str.strip, text.split("\n"))
        records = json.loads(text) if text.startswith("[") else [json.loads(line) for line in lines]
    except (OSError, EOFError, ValueError) as error:
        raise KgpipeError(
            f"Cannot read {path} as JSON: {getattr(error, 'strerror', None) or error}."
        ) from error
    questions = []
    for number, record in enumerate(records, 1):
        try:
            questions.append(_question(record))
        except (LookupError, TypeError, ValueError, AttributeError):
            raise KgpipeError(
                f"Record {number} of {path} is not a question in the layout of MuSiQue, HotpotQA or 2Wiki, "
                'nor like {"question": "...", "doc_ids": ["..."]}.'
            ) from None
    if not questions:
        raise KgpipeError(f"{path} has no questions.")
    return questions[half == "even" :: 2] if half else questions


def pooled_documents(questions: Iterable[LabelledQuestion], titles: bool) -> list[str]:
    return list(dict.fromkeys(p.document(titles) for question in questions for p in question.passages))


def _question(record: Mapping[str, Any]) -> LabelledQuestion:
    text = record["question"].strip()
    if "doc_ids" in record:
        ids = record["doc_ids"]
        question = LabelledQuestion(text, tuple(map(str, ids if isinstance(ids, list) else [ids])))
    elif "paragraphs" in record:
        rows = record["paragraphs"]
        passages = tuple(
            TitledPassage(row["title"], row.get("paragraph_text") or row["text"]) for row in rows
        )
        supporting = tuple(p for p, row in zip(passages, rows, strict=True) if row["is_supporting"])
        steps = record.get("question_decomposition", [])
        question = LabelledQuestion(text, supporting, passages, tuple(_single_hops(steps, passages)))
    else:
        passages = tuple(
            TitledPassage(title, " ".join(map(str.strip, sentences)))
            for title, sentences in record["context"]
        )
        titles = {title for title, _ in record["supporting_facts"]}
        question = LabelledQuestion(text, tuple(p for p in passages if p.title in titles), passages)
    if not question.supporting:
        raise ValueError
    return question


def _single_hops(
    steps: list[Mapping[str, Any]], passages: tuple[TitledPassage, ...]
) -> Iterator[LabelledQuestion]:
    """MuSiQue's own steps, with the answers to the earlier ones filled in."""
    answers = {f"#{number}": step["answer"] for number, step in enumerate(steps, 1)}
    for step in steps:
        text = re.sub(r"#\d", lambda match: answers.get(match[0], match[0]), step["question"])
        yield LabelledQuestion(text.replace(" >> ", " "), (passages[step["paragraph_support_idx"]],))
