import argparse
import os

import pytest

from kgpipe.errors import KgpipeError
from kgpipe.read import LocalFileSystem, ReadOptions, add_read_flags, find_files, read_shard, split_file

FS = LocalFileSystem()
NAMES = [
    *("a.txt", "B.TXT", "server.log", "photo.png", "README", ".secret.txt", "~$draft.docx", ".git/config"),
    *(
        "mon/report.txt",
        "tue/report.txt",
        "tue/deep/c.jsonl.gz",
        "scans [2024]/x [1].txt",
        "kg/manifest.json",
    ),
]


@pytest.fixture
def listed(tmp_path, monkeypatch):
    for name in NAMES:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(name)
    monkeypatch.chdir(tmp_path)
    return lambda *inputs, output="kg": [
        os.path.relpath(file.path) for file in find_files(inputs, FS, output).files
    ]


def documents(*inputs):
    shards = [shard for file in find_files(inputs, FS).files for shard in split_file(file, FS, ReadOptions())]
    return [item for shard in shards for item in read_shard(shard, FS, ReadOptions())]


def test_a_folder_is_read_to_the_bottom_and_skipped_files_are_counted(listed):
    assert listed(".") == [
        *("B.TXT", "README", "a.txt", "mon/report.txt", "scans [2024]/x [1].txt"),
        *("tue/deep/c.jsonl.gz", "tue/report.txt"),
    ]
    assert find_files(["."], FS, "kg").skipped == {"hidden": 3, "output": 1, "unknown_format": 2}


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("*.txt", ["B.TXT", "a.txt"]),
        ("*/report.txt", ["mon/report.txt", "tue/report.txt"]),
        ("**/*.gz", ["tue/deep/c.jsonl.gz"]),
        ("t*", ["tue/deep/c.jsonl.gz", "tue/report.txt"]),
        ("tue/**", ["tue/deep/c.jsonl.gz", "tue/report.txt"]),
        ("[ab].txt", ["a.txt"]),
        ("*.log", ["server.log"]),
        (".*.txt", [".secret.txt"]),
        (".secret.txt", [".secret.txt"]),
        ("scans [2024]", ["scans [2024]/x [1].txt"]),
        ("scans [2024]/*.txt", ["scans [2024]/x [1].txt"]),
        ("scans [2024]/x [1].txt", ["scans [2024]/x [1].txt"]),
    ],
)
def test_paths_and_globs(listed, given, expected):
    assert listed(given) == expected


def test_a_file_given_in_several_ways_counts_once(listed, tmp_path):
    os.symlink("mon", "latest")
    os.symlink(tmp_path, "mon/loop")
    ways = [
        "mon/report.txt",
        "./tue/../mon/report.txt",
        f"file://{tmp_path}/mon/report.txt",
        "latest/report.txt",
    ]
    assert listed(*ways, "lat*/report.txt") == ["mon/report.txt"]
    assert listed(".").count("mon/report.txt") == 1
    assert not any("loop" in name or "latest" in name for name in listed("."))


def test_files_of_one_name_are_different_documents(listed, tmp_path):
    ids = [document.doc_id for document in documents("mon", "tue/report.txt")]
    assert ids == [str(tmp_path / "mon/report.txt"), str(tmp_path / "tue/report.txt")]


def test_names_that_are_not_utf8_stay_apart(tmp_path):
    for name in (b"caf\xe9.txt", b"caf\xe8.txt"):
        (tmp_path / os.fsdecode(name)).write_text("x")
    ids = [document.doc_id.encode() for document in documents(str(tmp_path))]
    assert len(set(ids)) == 2


def test_a_corpus_in_a_folder_of_the_output_is_read(listed):
    assert listed("mon", output=".") == ["mon/report.txt"]


def test_a_broken_link_is_a_reject(tmp_path):
    os.symlink("gone", tmp_path / "a.txt")
    assert [reject.code for reject in documents(str(tmp_path))] == ["unreadable"]


def test_every_missing_input_is_named(listed):
    os.mkdir("void")
    with pytest.raises(KgpipeError, match=r"nowhere does not exist.*matches input \*\.pdf.*void is empty"):
        listed("a.txt", "nowhere", "*.pdf", "void")
    with pytest.raises(KgpipeError, match="skipped: 1 output"):
        listed("kg")
    os.mkfifo("pipe")
    with pytest.raises(KgpipeError, match="save it to a file"):
        listed("pipe")


def test_flags():
    parser = argparse.ArgumentParser()
    add_read_flags(parser)
    flags = parser.parse_args(["--text_field=body", "--carry_fields", "a,b", "c", "--carry_fields", "a"])
    assert ReadOptions.from_flags(flags) == ReadOptions("body", None, ("a", "b", "c"))
