import gzip
import io
import random
import tarfile
import tracemalloc
import zipfile
from pathlib import Path

import pytest

from kgpipe.read import File, LocalFileSystem, ReadOptions, file_of, limits, read_shard, split_file
from kgpipe.read.finding.locations import Locations


def zipped(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, data in files.items():
            archive.writestr(name, data)
    return buffer.getvalue()


def tarred(files, mode="w"):
    buffer = io.BytesIO()
    with tarfile.open(fileobj=buffer, mode=mode) as archive:
        for name, data in files.items():
            entry = tarfile.TarInfo(name)
            if isinstance(data, Path):
                entry.type, entry.linkname, data = tarfile.SYMTYPE, str(data), b""
            entry.size = len(data)
            archive.addfile(entry, io.BytesIO(data))
    return buffer.getvalue()


PACKERS = {"a.zip": zipped, "a.tar": tarred, "a.TGZ": lambda files: tarred(files, "w:gz")}
FILES = {
    "./notes/Irène.txt": b"One.",
    "news.jsonl.gz": gzip.compress(b'{"id": "n", "text": "Two."}\nbroken\n'),
    "inner.zip": zipped({"a.md": "*Three.*"}),
    "word.docx": (Path(__file__).parent / "files/hidden.docx").read_bytes(),
    "logo.PNG": b"\x89PNG",
    "__MACOSX/._a.txt": b"\0",
}


@pytest.mark.parametrize("shard_bytes", [1, 1 << 20])
@pytest.mark.parametrize("name", PACKERS)
def test_an_archive_is_read_like_a_folder(read, name, shard_bytes):
    result = read(name, PACKERS[name](FILES), shard_bytes=shard_bytes)
    assert result.texts == ["One.", "Two.", "Three.", "Orla Fenn was born in Galway in 1970."]
    ids = [doc_id.removeprefix(result.path) for doc_id in result.ids]
    assert ids == ["::/notes/Irène.txt", "n", "::/inner.zip::/a.md", "::/word.docx"]
    assert result.faults == [("::/news.jsonl.gz:2", "bad_json")]
    assert {file_of(item.source) for item in result.items} == {result.path}
    assert result.notes == {"skipped": {"hidden": 1, "unknown_format": 1}, "skipped_extensions": {".png": 1}}


def test_a_file_in_an_archive_is_named_after_the_archive():
    assert Locations([("/data", "", True)]).name("/data/a.zip::/notes/b.txt") == "a.zip::/notes/b.txt"


@pytest.mark.parametrize("name", PACKERS)
@pytest.mark.parametrize("path", ["../b.txt", "/tmp/b.txt", "x/../../b.txt", "C:\\b.txt", "..\\b.txt"])
def test_a_path_outside_the_archive_is_refused(read, name, path):
    result = read(name, PACKERS[name]({path: b"Out.", "c.txt": b"In."}))
    assert (result.texts, result.faults) == (["In."], [("", "unsafe_path")])


def test_a_link_is_not_followed(read, tmp_path):
    (tmp_path / "own.txt").write_text("Out.")
    result = read("a.tar", tarred({"b.txt": tmp_path / "own.txt", "c.txt": b"In.", "d.txt": Path("c.txt")}))
    assert (result.texts, result.faults) == (["In."], [("", "unsafe_path")])


def test_archives_nest_to_the_limit(read):
    data = zipped({"a.txt": b"Deep."})
    for _ in range(limits.ARCHIVE_NESTING - 1):
        data = zipped({"a.zip": data})
    assert read("a.zip", data).texts == ["Deep."]
    assert [item.code for item in read("a.tar", tarred({"a.zip": data})).items] == ["file_too_deep"]


@pytest.mark.parametrize("name", ["a.zip", "a.TGZ"])
@pytest.mark.parametrize("is_nested", [False, True])
def test_an_archive_that_inflates_is_refused_in_little_memory(read, monkeypatch, name, is_nested):
    monkeypatch.setattr(limits, "ARCHIVE_BYTES", 1 << 20)
    files = {"a.txt": b" " * (30 << 20)}
    if is_nested:  # each is within the limit
        files = dict.fromkeys((f"{n}.zip" for n in range(100)), zipped({"a.csv": b" " * 900_000}))
    data = PACKERS[name](files)
    tracemalloc.start()
    result = read(name, data)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert [item.code for item in result.items] == ["file_too_large"]
    assert peak < 15 << 20


@pytest.mark.parametrize("end", [1024, 1024 + 100, 1536 + 2])
def test_a_cut_tar_keeps_what_came_before(read, end):
    result = read("a.tar", tarred({"a.txt": b"One.", "b.txt": b"Two." * 200})[:end])
    assert result.texts[0] == "One."
    assert result.faults[-1] == ("", "truncated")


def test_a_cut_zip_is_a_reject(read):
    assert read("a.zip", zipped({"a.txt": b"One."})[:-10]).faults == [("", "damaged")]


@pytest.mark.parametrize("name", PACKERS)
def test_an_archive_in_a_bucket_is_downloaded_once(name):
    data = PACKERS[name]({f"{n}.txt": random.Random(n).randbytes(9000).hex().encode() for n in range(50)})
    downloaded = []

    class Download(io.BytesIO):
        def read(self, size=-1):
            downloaded.append(len(chunk := super().read(size)))
            return chunk

    class Bucket(LocalFileSystem):
        def open(self, path):
            return Download(data)

    options = ReadOptions(language=None)
    (shard,) = split_file(File(f"s3://b/{name}", len(data)), Bucket(), options)
    assert len([document.text for document in read_shard(shard, Bucket(), options)]) == 50
    assert sum(downloaded) == len(data)
