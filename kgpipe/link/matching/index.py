"""Picks the few senses of a crowd that are worth comparing, so that a crowd costs linear time."""

from collections import Counter, defaultdict
from collections.abc import Iterable

from kgpipe.link.matching.candidates import Sense

_ALWAYS = 3  # the first senses, which are the best known
_BY_CLUES = 3
_PER_CLUE = 4


class Crowd:
    def __init__(self, senses: Iterable[Sense] = ()) -> None:
        self.senses = list(senses)
        self._by_clue: dict[str, list[int]] = defaultdict(list)
        self._indexed = 0

    def candidates(self, sense: Sense) -> Iterable[int]:
        """Positions in `senses`, which may grow between calls."""
        if len(self.senses) <= _ALWAYS + _BY_CLUES:
            return range(len(self.senses))
        for position in range(max(self._indexed, _ALWAYS), len(self.senses)):
            for clue in _clues(self.senses[position]):
                if len(bearers := self._by_clue[clue]) < _PER_CLUE:
                    bearers.append(position)
        self._indexed = len(self.senses)
        shared = Counter([position for clue in _clues(sense) for position in self._by_clue.get(clue, ())])
        ranked = sorted([(-count, position) for position, count in shared.items()])
        return [*range(_ALWAYS), *(position for _, position in ranked[:_BY_CLUES])]


def _clues(sense: Sense) -> set[str]:
    """From its first profile alone, so that they are the same whenever the sense is indexed."""
    doc_id, neighbours, words, topic = sense.sources[0]
    clues = {doc_id, *neighbours.split("|"), *words.split(), *topic.split()[:8], *sense.key.split()}
    return clues - {""}
