"""Writes `link/names/data/words.tsv`: how common each word and personal name is in DocRED and in news.

python -m kgpipe.training.linking.words NEWS.jsonl.gz DOCRED.json.gz [DOCRED.json.gz ...]
"""

import gzip
import json
import re
import sys
from collections import Counter
from math import log

from kgpipe.link.names.folding import fold, unaccent
from kgpipe.link.names.lexicon import DATA, UNSEEN_RARITY

_WORD = re.compile(r"[A-Za-z]{2,}")
_LEAST_DOCUMENTS = 3
_LEAST_BEARERS = 8  # of an ordinary word, for it to count as a given name
_LEAST_LOWER_CASE_SHARE = 0.2


def count_words(corpora: list[list[str]], people: set[str]) -> list[str]:
    """A word is as common as it is in the corpus that uses it most."""
    shares: dict[str, float] = {}
    anywhere: Counter[str] = Counter()
    lower_case: Counter[str] = Counter()
    for texts in corpora:
        documents: Counter[str] = Counter()
        for text in texts:
            words = set(_WORD.findall(unaccent(text)))
            documents.update({word.lower() for word in words})
            lower_case.update(word for word in words if word.islower())
        anywhere += documents
        for word, count in documents.items():
            # Less one, since a single use in a small corpus says little.
            shares[word] = max(shares.get(word, 0.0), (count - 1) / len(texts))
    names = [tokens for name in people if len(tokens := name.split()) > 1 and name.isascii()]
    surnames, given = Counter(name[-1] for name in names), Counter(name[0] for name in names)
    rows = []
    for word, count in sorted(anywhere.items()):
        if count >= _LEAST_DOCUMENTS and shares[word]:
            rarity = min(round(-log(shares[word])), UNSEEN_RARITY)
            ordinary = lower_case[word] >= max(2, _LEAST_LOWER_CASE_SHARE * count)
            as_given = 0 if ordinary and given[word] < _LEAST_BEARERS else given[word]
            rows.append(f"{word}\t{rarity}\t{ordinary:d}\t{surnames[word]}\t{as_given}")
    return rows


def main(news: str, *docred: str) -> None:
    with gzip.open(news, "rt", encoding="utf-8") as lines:
        stories = [json.loads(line)["text"] for line in lines]
    articles = []
    for path in docred:
        with gzip.open(path) as file:
            articles += json.load(file)
    people = {
        fold(max((mention["name"] for mention in entity), key=len))
        for article in articles
        for entity in article["vertexSet"]
        if entity[0]["type"] == "PER"
    }
    texts = [" ".join(token for sentence in article["sents"] for token in sentence) for article in articles]
    rows = ["word\trarity\tordinary\tas_surname\tas_given_name", *count_words([stories, texts], people)]
    (DATA / "words.tsv").write_text("\n".join(rows) + "\n", "utf-8")


if __name__ == "__main__":
    main(*sys.argv[1:])
