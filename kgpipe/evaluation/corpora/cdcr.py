"""Reads ECB+, NewsWCL50 and any cross-document corpus in the layout of Diverse_CDCR_datasets.

`*.conll` files hold the text and mark mentions. `*mentions*.json` files list mentions with heads and types.
"""

import json
import lzma
import tarfile
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from typing import Any

from kgpipe.errors import KgpipeError
from kgpipe.evaluation.chains import ChainMention
from kgpipe.evaluation.corpora.conll import ConllDocument, parse_conll
from kgpipe.link.concepts.heads import find_head
from kgpipe.text.decoding import decode_file

_LAYOUT = "*.conll or *mentions*.json files, as ECB+ and NewsWCL50 have in Diverse_CDCR_datasets"
_DAMAGED = (OSError, EOFError, tarfile.TarError, zipfile.BadZipFile, lzma.LZMAError, zlib.error)


@dataclass(frozen=True, slots=True)
class CdcrDocument:
    doc_id: str
    topic: str
    subtopic: str
    sentences: tuple[tuple[str, ...], ...]


@dataclass(frozen=True)
class CdcrCorpus:
    documents: dict[str, CdcrDocument]  # empty if there is no CoNLL file
    mentions: tuple[ChainMention, ...]  # in order of document and position


def is_cdcr(path: Path) -> bool:
    try:
        return next(_files(Path(path)), None) is not None
    except KgpipeError:
        return False


def read_cdcr(path: Path) -> CdcrCorpus:
    """`path` is a folder, which is searched to any depth, a tar or zip archive of one, or a single file."""
    marked: dict[str, ConllDocument] = {}
    listed: list[ChainMention] = []
    for source, data in _files(Path(path)):
        text = decode_file(data, source)
        if source.lower().endswith(".json"):
            listed += _listed_mentions(text, source)
            continue
        for document in parse_conll(text, source):
            # ECB+ gives many documents twice.
            if marked.setdefault(document.key, document) != document:
                raise KgpipeError(
                    f"{source} gives the document {document.key} again, with other words or marks. "
                    "Keep one corpus in a folder, and one key for each document."
                )
    if not marked and not listed:
        raise KgpipeError(f"{path} holds no corpus. Give a folder or an archive with {_LAYOUT}.")
    mentions = {_identity(mention): mention for mention in _unlisted_mentions(marked, listed) + listed}
    return CdcrCorpus(
        {key: _document(marked[key]) for key in sorted(marked)},
        tuple(mentions[identity] for identity in sorted(mentions)),
    )


def _is_corpus_file(name: str) -> bool:
    name = PurePosixPath(name).name.lower()
    return not name.startswith(".") and (
        name.endswith(".conll") or (name.endswith(".json") and "mentions" in name)
    )


def _files(path: Path) -> Iterator[tuple[str, bytes]]:
    if not path.exists():
        raise KgpipeError(f"{path} does not exist. Give a folder or an archive with {_LAYOUT}.")
    try:
        if path.is_dir():
            files = [
                file for file in sorted(path.rglob("*")) if _is_corpus_file(file.name) and file.is_file()
            ]
            # A folder that was never unpacked.
            for file in files or sorted(path.glob("*.tar*")):
                yield from _files(file)
        elif _is_corpus_file(path.name):
            yield str(path), path.read_bytes()
        elif zipfile.is_zipfile(path):
            with zipfile.ZipFile(path) as zipped:
                for name in filter(_is_corpus_file, zipped.namelist()):
                    yield f"{path}/{name}", zipped.read(name)
        elif tarfile.is_tarfile(path):
            with tarfile.open(path) as archive:
                for member in archive:
                    if _is_corpus_file(member.name) and (content := archive.extractfile(member)):
                        yield f"{path}/{member.name}", content.read()
    except _DAMAGED as error:
        raise KgpipeError(f"Cannot read {path}: {error}. Check that it is whole and readable.") from error


def _identity(mention: ChainMention) -> tuple[str, int, int, int, str]:
    # NewsWCL50 puts some spans in two chains, and counts them as two mentions.
    return mention.doc_id, mention.sentence, mention.start, mention.end, mention.chain


def _topic_and_subtopic(key: str) -> tuple[str, str]:
    """A key is TOPIC/SUBTOPIC/DOCUMENT. Documents whose keys name no topic form one topic."""
    folders = key.split("/")[:-1]
    return "/".join(folders[:1]), "/".join(folders[:2])


def _document(document: ConllDocument) -> CdcrDocument:
    sentences = (document.sentences.get(number, {}) for number in range(max(document.sentences) + 1))
    words = tuple(tuple(tokens.values()) for tokens in sentences)
    return CdcrDocument(document.key, *_topic_and_subtopic(document.key), words)


def _mention(
    key: str, sentence: int, start: int, end: int, words: Sequence[str], chain: str, given: dict[str, Any]
) -> ChainMention:
    head, head_lemma = given.get("mention_head"), given.get("mention_head_lemma")
    head_given = bool(head or head_lemma)
    if not head_lemma:
        candidates = [str(head)] if head else words
        position, head_lemma = find_head(candidates)
        head = candidates[position]
    kind = str(given.get("mention_full_type") or given.get("mention_type") or "")
    place = (key, *_topic_and_subtopic(key), sentence, start, end)
    return ChainMention(
        *place, tuple(words), chain, kind, str(head or head_lemma), str(head_lemma), head_given
    )


def _listed_mentions(text: str, source: str) -> Iterator[ChainMention]:
    try:
        records = json.loads(text)
    except json.JSONDecodeError as error:
        raise KgpipeError(f"{source} is not valid JSON: {error}.") from error
    if not isinstance(records, list):
        raise KgpipeError(f"{source} must hold a JSON list of mentions.")
    for number, record in enumerate(records, 1):
        try:
            yield _listed_mention(record)
        except KeyError as error:
            raise KgpipeError(f"{source}: mention {number} lacks the field {error}.") from error
        except (AttributeError, TypeError, ValueError) as error:
            raise KgpipeError(
                f"{source}: mention {number} must be an object with a whole number in sent_id, "
                "a list of them in tokens_number, and a list of words in tokens_text."
            ) from error


def _listed_mention(record: dict[str, Any]) -> ChainMention:
    record = {name: value for name, value in record.items() if value is not None and value != ""}
    key = record.get("conll_doc_key") or (
        f"{record.get('topic_id', record.get('topic', '-'))}/{record.get('subtopic', '-')}/{record['doc_id']}"
    )
    words = record["tokens_text"] if "tokens_text" in record else record["tokens_str"].split()
    if not words or not isinstance(words, list) or not isinstance(record["tokens_number"], list):
        raise ValueError
    numbers = [int(number) for number in record["tokens_number"]]
    position = (int(record["sent_id"]), min(numbers), max(numbers) + 1)
    return _mention(str(key), *position, [str(word) for word in words], str(record["coref_chain"]), record)


def _unlisted_mentions(marked: dict[str, ConllDocument], listed: list[ChainMention]) -> list[ChainMention]:
    known = {_identity(mention) for mention in listed}
    spans = [(key, *span) for key, document in marked.items() for span in document.spans]
    if {span[-1] for span in spans}.isdisjoint(mention.chain for mention in listed):
        # The two kinds of file name their chains differently, so a span that both give tells which is which.
        listed_chain = {identity[:-1]: identity[-1] for identity in sorted(known)}
        renamed = {span[-1]: listed_chain[span[:-1]] for span in spans if span[:-1] in listed_chain}
        spans = [(*span[:-1], renamed.get(span[-1], span[-1])) for span in spans]
    mentions = []
    for key, sentence, start, end, chain in spans:
        if (key, sentence, start, end, chain) not in known:
            words = [
                word for number, word in marked[key].sentences[sentence].items() if start <= number < end
            ]
            mentions.append(_mention(key, sentence, start, end, words, chain, {}))
    return mentions
