"""Finds the earlier cluster of a long text that a later window's names refer to."""

from collections import Counter, defaultdict
from collections.abc import Iterator

from kgpipe.schema import Kind

NameKey = tuple[str, ...]

_PUNCTUATION = frozenset(".,-–'\"():")
_GENERATIONS = frozenset({"jr", "sr", "ii", "iii", "iv"})
_RECENT = 8  # clusters remembered for one name, which keeps a look-up constant in time


class NameIndex:
    def __init__(self) -> None:
        self._clusters: defaultdict[NameKey, dict[int, None]] = defaultdict(dict)  # oldest first
        self._kinds: dict[int, Kind] = {}
        self._longest: dict[int, NameKey] = {}
        self._mentions: Counter[int] = Counter()

    def add(self, cluster: int, names: list[list[str]], kind: Kind) -> None:
        self._kinds.setdefault(cluster, kind)
        self._mentions[cluster] += len(names)
        names = _forms_of_main_name(names, kind)
        self._longest[cluster] = max(
            self._longest.get(cluster, ()), *(_key(words, kind) for words in names), key=len
        )
        for key in {key for words in names for key in _aliases(words, kind)}:
            clusters = self._clusters[key]
            clusters.pop(cluster, None)
            clusters[cluster] = None
            if len(clusters) > _RECENT:
                del clusters[min(clusters, key=self._mentions.__getitem__)]

    def find(self, names: list[list[str]], kind: Kind, overlapping: int | None) -> int | None:
        """`overlapping` is the cluster that shares a mention with these, where two windows overlap."""
        if not self._kinds:
            return None
        keys = sorted(
            {_key(words, kind) for words in _forms_of_main_name(names, kind)},
            key=lambda key: (-len(key), key),
        )
        known_there = any(overlapping in self._clusters.get(key, ()) for key in keys)
        if overlapping is not None and known_there and not self._other_person(overlapping, keys[0], kind):
            return overlapping
        for key in keys:
            # "Cambridge" within "Cambridge University" names it here, and need not elsewhere.
            if kind != "person" and key != keys[0] and set(key) < set(keys[0]):
                continue
            fitting = [
                cluster
                for cluster in reversed(self._clusters.get(key, {}))
                if self._kind_fits(cluster, key, kind) and not self._other_person(cluster, keys[0], kind)
            ]
            if fitting:
                # A bare surname means the person mentioned most; in a tie, the latest.
                return max(fitting, key=self._mentions.__getitem__)
        return None

    def _kind_fits(self, cluster: int, key: NameKey, kind: Kind) -> bool:
        """The model types a name differently from window to window, so the same full name is enough."""
        earlier = self._kinds[cluster]
        if earlier == kind:
            return True
        kinds = {earlier, kind}
        return (
            key == self._longest[cluster] and not kinds & {"time", "number"} and kinds != {"person", "place"}
        )

    def _other_person(self, cluster: int, name: NameKey, kind: Kind) -> bool:
        """Pierre Curie is not Marie Curie, though both are "Curie"."""
        earlier = self._longest[cluster]
        if kind != "person" or (name in self._clusters and cluster in self._clusters[name]):
            return False
        if min(len(name), len(earlier)) > 2 and (name[0], name[-1]) == (earlier[0], earlier[-1]):
            # George W. Bush is not George H. W. Bush, but a middle name may shrink to its initial.
            return [word[0] for word in name] != [word[0] for word in earlier]
        return not (set(name) <= set(earlier) or set(earlier) <= set(name))


def _forms_of_main_name(names: list[list[str]], kind: Kind) -> list[list[str]]:
    """The commonest name, and those that share a word or an acronym with it.

    Any other may be a coreference error, and would then draw all its later mentions into the wrong cluster.
    """
    if len(names) == 1:
        return names
    counts = Counter(_key(words, kind) for words in names)
    main = max(names, key=lambda words: counts[_key(words, kind)])

    def parts(words: list[str]) -> set[str]:
        return {part for alias in _aliases(words, kind) for part in alias}

    main_parts = parts(main)
    return [words for words in names if not main_parts.isdisjoint(parts(words))]


def _key(words: list[str], kind: Kind) -> NameKey:
    """Symbols stay, since C is not C++. In a number all punctuation does: 1.500 is not 1,500."""
    ignored = () if kind in ("time", "number") else _PUNCTUATION
    key = tuple(word.casefold() for word in words if word not in ignored) or tuple(words)
    if len(key) > 1 and all(len(word) == 1 and word.isalpha() for word in key):
        return ("".join(key),)  # U.S. is US
    return key[1:] if len(key) > 1 and key[0] == "the" else key


def _aliases(words: list[str], kind: Kind) -> Iterator[NameKey]:
    key = _key(words, kind)
    yield key
    if len(key) > 1 and kind == "person":
        key = key[:-1] if len(key) > 2 and key[-1] in _GENERATIONS else key
        yield from (key, key[-1:], key[-2:], key[:1], (key[0], key[-1]))
    elif kind not in ("time", "number"):
        initials = "".join(word[0] for word in words if word[0].isupper())
        if len(initials) > 1:
            yield (initials.casefold(),)
