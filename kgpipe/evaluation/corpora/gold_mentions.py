"""Gives the gold mentions of ECB+ or NewsWCL50 to the linker, each as a cluster of its own."""

from collections import defaultdict
from collections.abc import Sequence

from kgpipe.evaluation.chains import ChainMention
from kgpipe.evaluation.corpora.cdcr import CdcrCorpus
from kgpipe.evaluation.linking import Item, Problem
from kgpipe.labelled.docred import join_tokens
from kgpipe.link.profiles.mending import Mended
from kgpipe.link.profiles.profile import Profile, profile_document
from kgpipe.records import Extraction, Mention
from kgpipe.schema import EntityType, Kind, Schema

# A mention's type stands in for the model's. Times have chains here, so they count as things, not literals.
_KINDS: dict[str, Kind] = {
    "HUMAN_PART_ORG": "organization",
    "HUMAN_PART_GPE": "place",
    "HUMAN_PART_FAC": "place",
    "HUMAN": "person",
    "LOC": "place",
}
SCHEMA = Schema({kind: EntityType(kind, "", kind) for kind in (*_KINDS.values(), "other")}, {})


def gold_mention_problem(corpus: CdcrCorpus, mentions: Sequence[ChainMention]) -> Problem:
    """The items are in the order of `mentions`."""
    by_document = defaultdict(list)
    for mention in mentions:
        by_document[mention.doc_id].append(mention)
    profiles: list[Profile] = []
    clusters: dict[ChainMention, int] = {}
    for doc_id, listed in by_document.items():
        listed.sort(key=lambda mention: (mention.sentence, mention.start, mention.end))
        clusters |= {mention: cluster for cluster, mention in enumerate(listed)}
        text, extraction = _as_extracted(corpus, listed)
        profiles += profile_document(doc_id, text, Mended(extraction, {}), SCHEMA)
    items = [Item(m.chain, (m.doc_id, clusters[m]), m.text, m.head_lemma) for m in mentions]
    return Problem(SCHEMA, profiles, items)


def _as_extracted(corpus: CdcrCorpus, mentions: list[ChainMention]) -> tuple[str, Extraction]:
    document = corpus.documents.get(mentions[0].doc_id)
    sentences = list(document.sentences) if document else []
    ranges = []
    for mention in mentions:
        sentence = sentences[mention.sentence] if mention.sentence < len(sentences) else ()
        if document and 0 <= mention.start < mention.end <= len(sentence):
            ranges.append((mention.sentence, mention.start, mention.end - 1))
        else:  # listed without its text
            sentences.append(mention.words)
            ranges.append((len(sentences) - 1, 0, len(mention.words) - 1))
    text, places = join_tokens(sentences)
    found = []
    for cluster, (mention, (sentence_number, first, last)) in enumerate(zip(mentions, ranges, strict=True)):
        start, end = places[sentence_number][first].start, places[sentence_number][last].end
        kind = next((kind for prefix, kind in _KINDS.items() if mention.type.startswith(prefix)), "other")
        found.append(Mention(start, end, text[start:end], kind, cluster))
    return text, Extraction(tuple(found))
