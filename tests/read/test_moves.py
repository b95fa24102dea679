"""The names that files get over several runs, with a file's content standing for its documents."""

import shutil
from pathlib import Path

import pytest

from kgpipe.read import LocalFileSystem, find_files
from kgpipe.read.finding.locations import Locations
from kgpipe.read.finding.moves import Sources, locate_input
from tests.builds import write_files


@pytest.fixture
def names():
    locations, stored = Locations(), {}

    def lines(file):
        return set(Path(file.path).read_text().splitlines())

    def names(*inputs):
        nonlocal locations
        listing = find_files(list(map(str, inputs)), LocalFileSystem())
        locations = locate_input(
            listing, locations, Sources(lambda: stored, lines, lambda p: Path(p).exists())
        )
        stored.update({locations.name(file.path): lines(file) for file in listing.files})
        return sorted(locations.name(file.path) for file in listing.files)

    return names


def test_another_days_folder_is_no_move_though_it_shares_a_file_or_a_row(names, tmp_path):
    names(monday := write_files(tmp_path / "mon", {"readme": "Hello", "report": "a\nb\nc"}))
    shutil.rmtree(monday)
    tuesday = write_files(tmp_path / "tue", {"readme": "Hello", "report": "a\nx\ny"})
    assert names(tuesday) == ["tue/readme.txt", "tue/report.txt"]


def test_a_move_is_followed_when_its_first_run_reads_only_a_new_file(names, tmp_path):
    names(corpus := write_files(tmp_path / "disk" / "corpus", {"a": "A"}))
    moved = write_files(Path(shutil.move(corpus, tmp_path / "corpus")), {"new": "N"})
    assert names(moved / "new.txt") == ["corpus/new.txt"]
    assert names(moved) == ["corpus/a.txt", "corpus/new.txt"]


def test_a_part_of_a_moved_corpus_keeps_its_names(names, tmp_path):
    write_files(tmp_path / "corpus" / "2024", {"a": "A", "b": "B"})
    names(tmp_path / "corpus")
    assert names(shutil.move(tmp_path / "corpus" / "2024", tmp_path / "old")) == [
        "corpus/2024/a.txt",
        "corpus/2024/b.txt",
    ]


def test_a_copy_is_the_corpus_until_both_are_read_together(names, tmp_path):
    names(corpus := write_files(tmp_path / "corpus", {"a": "A"}))
    assert names(copy := shutil.copytree(corpus, tmp_path / "copy")) == ["corpus/a.txt"]
    assert names(corpus, copy) == names(copy, corpus) == ["copy/a.txt", "corpus/a.txt"]


def test_a_single_file_does_not_put_its_folder_into_the_names_of_deeper_inputs(names, tmp_path):
    assert names(write_files(tmp_path / "first", {"a": "A"}) / "a.txt") == ["a.txt"]
    assert names(write_files(tmp_path / "home", {"a": "B"}) / "a.txt") == ["home/a.txt"]
    assert names(write_files(tmp_path / "home" / "client" / "corpus", {"c": "C"})) == ["corpus/c.txt"]
