import bz2
import datetime
import gzip
import io
import json
import lzma
import random
import tracemalloc

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
import zstandard

from kgpipe.read import File, LocalFileSystem, ReadOptions, Shard, is_file_failure, limits, read_shard

COMPRESSORS = {
    "gz": gzip.compress,
    "bz2": lambda data: bz2.compress(data, 1),
    "xz": lambda data: lzma.compress(data, preset=0),
    "zst": zstandard.compress,
}
_random = random.Random(0)
RECORDS = [{"id": str(n), "text": f"The end of {_random.randbytes(400).hex()},\né"} for n in range(500)]
TEXTS = [record["text"] for record in RECORDS]
CONTENTS = {
    "jsonl": "".join(json.dumps(record) + "\n" for record in RECORDS).encode(),
    "json": json.dumps(RECORDS, indent=1).encode(),
    "csv": ("\ufeffid,text\r\n" + "".join(f'{r["id"]},"{r["text"]}"\r\n' for r in RECORDS)).encode(),
}


def parquet(table, **options):
    buffer = io.BytesIO()
    pq.write_table(table, buffer, **options)
    return buffer.getvalue()


@pytest.mark.parametrize("format", CONTENTS)
@pytest.mark.parametrize("compression", [None, *COMPRESSORS])
def test_a_big_file_splits_and_gives_what_it_gives_whole(read, format, compression):
    name, data = f"a.{format}", CONTENTS[format]
    if compression:
        name, data = f"{name}.{compression.upper()}", COMPRESSORS[compression](data)
    split = read(name, data, shard_bytes=100_000, language=None)
    assert len(split.shards) == 5
    assert sum(shard.size for shard in split.shards) == pytest.approx(len(CONTENTS[format]), abs=3)
    assert split.texts == TEXTS
    assert split.items == read(name, data, language=None).items


@pytest.mark.parametrize("format", CONTENTS)
@pytest.mark.parametrize("compression", COMPRESSORS)
def test_a_truncated_archive_keeps_what_was_readable(read, format, compression):
    data = COMPRESSORS[compression](CONTENTS[format])
    result = read(f"a.{format}.{compression}", data[: len(data) * 4 // 5], shard_bytes=100_000, language=None)
    assert len(result.texts) > 300
    assert result.texts == TEXTS[: len(result.texts)]
    (reject,) = result.rejects
    assert (reject.code, is_file_failure(reject)) == ("truncated", True)


def test_a_truncated_text_is_kept_and_flagged(read):
    text = " ".join(TEXTS[:20])
    result = read("a.txt.gz", gzip.compress(text.encode())[:4000])
    assert text.startswith(result.texts[0][:-1]) and len(result.texts[0]) > 4000
    assert ("incomplete" in result.documents[0].flags, result.faults) == (True, [("", "truncated")])


def test_other_damage(read):
    data = gzip.compress(CONTENTS["jsonl"])
    assert read("a.jsonl.gz", data[:-8] + bytes(8)).faults == [(":501", "damaged")]
    assert read("a.jsonl.gz", b"").faults == read("a.txt.gz", data[:5]).faults == [("", "truncated")]


@pytest.mark.parametrize("compression", COMPRESSORS)
def test_joined_archives_are_known_by_their_content(read, compression):
    assert read("a.jsonl", COMPRESSORS[compression](b'{"text": "x"}\n') * 2).texts == ["x", "x"]


@pytest.mark.parametrize("compression", ["gz", "zst"])
def test_a_decompression_bomb_is_refused_whole(read, compression, monkeypatch):
    compress = COMPRESSORS[compression]
    assert read(f"a.jsonl.{compression}", compress(b"{}\n" * 1_500_000)).faults == [("", "file_too_large")]
    monkeypatch.setattr(limits, "INFLATED_BYTES", 1 << 20)
    assert read(f"a.csv.{compression}", compress(b"a" * (4 << 20))).faults == [("", "file_too_large")]


@pytest.mark.parametrize(
    ("name", "head", "record"), [("a.csv", "id,text\n", '1,"{}"\n'), ("a.json", "[", '{{"text": "{}"}},')]
)
def test_records_stream(tmp_path, name, head, record):
    (tmp_path / name).write_text(head + record.format("the end " * 1250) * 1000)
    shard = Shard(File(str(tmp_path / name), 10_000_000), 10_000_000)
    tracemalloc.start()
    count = sum(
        hasattr(item, "text") for item in read_shard(shard, LocalFileSystem(), ReadOptions(language=None))
    )
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert count == 1000
    assert peak < 3_000_000


@pytest.mark.parametrize("row_group_size", [70, 500])
def test_parquet_splits_even_within_a_row_group(read, row_group_size):
    result = read(
        "a.parquet", parquet(pa.Table.from_pylist(RECORDS), row_group_size=row_group_size), shard_bytes=50_000
    )
    assert len(result.shards) > 7
    assert result.texts == TEXTS
    assert result.documents[-1].source == f"{result.path}:500"


def test_parquet_types(read):
    table = pa.table(
        {
            "ID": [1, 2, 3],
            "Text": pa.array([b"a", None, b"caf\xe9"]).view(pa.string()),
            "date": [datetime.date(2024, 2, 1)] * 3,
            "meta": [{"url": "u"}] * 3,
        }
    )
    result = read("a.parquet", parquet(table))
    assert (result.ids, result.texts, result.faults) == (["1", "3"], ["a", "café"], [(":2", "no_text")])
    assert (result.documents[0].date, result.documents[0].url) == ("2024-02-01", "u")
    assert read("a.parquet", parquet(table.slice(0, 0))).items == []
    assert read("a.parquet", parquet(table.drop_columns("Text"))).faults == [("", "bad_header")]


def test_damaged_parquet_keeps_its_other_row_groups(read):
    data = parquet(pa.Table.from_pylist(RECORDS), row_group_size=250)
    result = read("a.parquet", data[:4] + b"\xff" * 40 + data[44:])
    assert (result.texts, result.faults) == (TEXTS[250:], [(":1", "damaged")])
    assert read("a.parquet", data[:-100]).faults == [("", "damaged")]
