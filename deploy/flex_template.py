"""What a Flex Template's launcher runs. It gives each parameter once, as `--name=value`."""

import json
import sys
from collections.abc import Iterator, Sequence

from kgpipe.cli.main import main

# The flags that a switch stands for when it is true, and when it is false.
_SWITCHES = {
    "--concepts": (["--concepts"], ["--no_concepts"]),
    "--force_prune": (["--force_prune"], []),
    "--force_replace": (["--force_replace"], []),
    "--ids_per_file": (["--ids_per_file"], []),
    "--prune": (["--prune"], []),
    "--reextract": (["--reextract"], []),
}
# One value, or a JSON list: any separator could be part of a path or an id.
_LISTS = ("--delete", "--delete_from", "--erase", "--input", "--relations", "--restore")


def build_flags(parameters: Sequence[str]) -> Iterator[str]:
    for parameter in parameters:
        name, _, value = parameter.partition("=")
        if name in _SWITCHES and value in ("true", "false"):
            yield from _SWITCHES[name][value == "false"]
        elif name in _LISTS and value.startswith("["):
            yield from (f"{name}={item}" for item in _items(name, value))
        else:
            yield parameter


def _items(name: str, value: str) -> list[str]:
    try:
        items = json.loads(value)
    except ValueError:
        items = None
    if items is None or not all(isinstance(item, str) for item in items):
        print(f'kgpipe: {name} starts with "[", so it must be a list such as ["a", "b"].', file=sys.stderr)
        sys.exit(2)
    return items


if __name__ == "__main__":
    sys.exit(main(["build", *build_flags(sys.argv[1:])]))
