"""What a schema's relations imply and exclude, with all that follows from it."""

from kgpipe.schema import Schema

Directed = tuple[str, bool]  # a relation, and whether it runs from the object to the subject


class Logic:
    def __init__(self, schema: Schema) -> None:
        steps: dict[str, set[Directed]] = {name: set() for name in schema.relations}
        exclusions: set[tuple[str, Directed]] = set()
        for name, relation in schema.relations.items():
            steps[name] |= {*map(_directed, relation.implies), *[(name, True)] * relation.symmetric}
            if relation.inverse:
                steps[name].add((relation.inverse, True))
                steps[relation.inverse].add((name, True))
            for other, is_reversed in (
                *map(_directed, relation.excludes),
                *[(name, True)] * relation.acyclic,
            ):
                exclusions |= {(name, (other, is_reversed)), (other, (name, is_reversed))}
        # Each begins with the relation itself.
        self.entailed = {name: _closure(name, steps) for name in schema.relations}
        self._exclusions = exclusions
        self._known: dict[tuple[str, str, bool], bool] = {}

    def reversible(self) -> list[str]:
        """The relations whose every fact is also asserted, as fully, from its far end."""
        return [
            name
            for name, entailed in self.entailed.items()
            if any(is_reversed and (name, True) in self.entailed[other] for other, is_reversed in entailed)
        ]

    def excludes(self, one: str, other: str, is_reversed: bool) -> bool:
        """Whether a pair cannot have both. The other may run the other way."""
        if (key := (one, other, is_reversed)) not in self._known:
            self._known[key] = any(
                (first, (second, is_reversed ^ first_reversed ^ second_reversed)) in self._exclusions
                for first, first_reversed in self.entailed[one]
                for second, second_reversed in self.entailed[other]
            )
        return self._known[key]


def _directed(name: str) -> Directed:
    return name.removeprefix("^"), name.startswith("^")


def _closure(name: str, steps: dict[str, set[Directed]]) -> list[Directed]:
    found = [(name, False)]
    for predicate, is_reversed in found:
        following = {(other, is_reversed ^ reverses) for other, reverses in steps[predicate]}
        found += sorted(following.difference(found))
    return found
