"""Holds our chain measures against the published ones, and the head finder against a corpus's own heads.

python benchmarks/chains.py CORPUS summary_chains.csv
"""

import argparse
import csv
from pathlib import Path
from statistics import fmean

from kgpipe.evaluation.chains import ChainMention, gold_chains, phrasing_diversity
from kgpipe.evaluation.corpora.cdcr import read_cdcr
from kgpipe.link.concepts.heads import find_head
from kgpipe.link.concepts.lemmas import is_punctuation, is_stop_word


def compare_chains(
    label: str, chains: list[list[ChainMention]], published: dict[str, dict[str, str]]
) -> None:
    if not chains:
        return
    ours = [phrasing_diversity(chain) for chain in chains]
    theirs = [float(published[chain[0].chain]["phrasing_diversity"]) for chain in chains]
    sizes = [int(published[chain[0].chain]["mentions"]) for chain in chains]
    equal = fmean(abs(a - b) < 0.001 for a, b in zip(ours, theirs, strict=True))
    print(
        f"{label}: {len(chains):,} chains, {sum(map(len, chains)):,} mentions (published {sum(sizes):,}), "
        f"phrasing diversity {fmean(ours, [len(chain) for chain in chains]):.2f} "
        f"(published {fmean(theirs, sizes):.2f}), equal in {equal:.1%} of chains"
    )


def compare_heads(label: str, mentions: list[ChainMention]) -> None:
    agreement = fmean(
        mention.words[find_head(mention.words).position] == mention.head for mention in mentions
    )
    print(f"{label}: the rules find {agreement:.1%} of {len(mentions):,} given heads")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("published", type=Path, help="the per-chain CSV of Diverse_CDCR_datasets")
    arguments = parser.parse_args()
    mentions = read_cdcr(arguments.corpus).mentions
    with arguments.published.open(encoding="utf-8", newline="") as file:
        published = {row["coref_chain"]: row for row in csv.DictReader(file)}
    chains = gold_chains(mentions)
    compare_chains("heads given", [chain for chain in chains if chain[0].head_given], published)
    compare_chains("heads found", [chain for chain in chains if not chain[0].head_given], published)
    phrases = [mention for mention in mentions if mention.head_given and len(mention.words) > 1]
    compare_heads("mentions of several words", phrases)
    compare_heads(
        "those whose head is a content word",
        [
            mention
            for mention in phrases
            if not is_stop_word(mention.head) and not is_punctuation(mention.head)
        ],
    )


if __name__ == "__main__":
    main()
