"""Which mention bears each job title."""

from collections import defaultdict

from kgpipe.records import Document, Extraction


def titles_by_mention(document: Document, extraction: Extraction) -> dict[int, list[tuple[str, float]]]:
    """By the start of its bearer's nearest mention, each title in words, with its confidence."""
    titles = defaultdict(list)
    for title in () if "other_language" in document.flags else extraction.job_titles:
        bearers = (mention for mention in extraction.mentions if mention.cluster == title.cluster)
        nearest = min(bearers, key=lambda m: max(m.start - title.end, title.start - m.end))
        words = " ".join(document.text[title.start : title.end].split())
        titles[nearest.start].append((f"former {words}" if title.ended else words, title.confidence))
    return titles
