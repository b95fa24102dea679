import json
import shutil

import pytest

from kgpipe.errors import KgpipeError
from kgpipe.evaluation.corpora.cdcr import is_cdcr, read_cdcr

CONLL = """\
#begin document (7/7a/1); part 000
7/7a/1\t0\t0\tThe\t(mayor
7/7a/1\t0\t1\tmayor\t-
7/7a/1\t0\t2\tof\t-
7/7a/1\t0\t3\tÉvora\t(town)| mayor)
7/7a/1\t0\t4\tquit\t(quit)

7/7a/1\t1\t0\t \t-\t
7/7a/1\t1\t1\t#\t\t-
7/7a/1\t1\t2\tAdvisers\t(staff)| (town)

#end document
"""
QUIT = {
    "conll_doc_key": "7/7a/1",
    "sent_id": 0,
    "tokens_number": [4],
    "tokens_text": ["quit"],
    "coref_chain": "quit",
    "mention_head": "quit",
    "mention_head_lemma": "resign",
    "mention_type": "ACT",
}
EXPECTED = [
    ("The mayor of Évora", "mayor", "mayor"),
    ("Évora", "town", "Évora"),
    ("quit", "quit", "resign"),
    ("Advisers", "staff", "Advisers"),
    ("Advisers", "town", "Advisers"),
]


def write(folder, conll=CONLL, mentions=(QUIT,), encoding="utf-8"):
    folder.mkdir(exist_ok=True)
    if conll is not None:
        (folder / "corpus.conll").write_bytes(conll.encode(encoding))
    (folder / "event_mentions.json").write_text(json.dumps(mentions), encoding)
    return folder


def summary(path):
    return [(mention.text, mention.chain, mention.head_lemma) for mention in read_cdcr(path).mentions]


def test_joins_listed_and_marked_mentions(tmp_path):
    assert summary(write(tmp_path)) == EXPECTED
    corpus = read_cdcr(tmp_path)
    assert [(mention.is_event, mention.head_given) for mention in corpus.mentions[1:3]] == [
        (False, False),
        (True, True),
    ]
    document = corpus.documents["7/7a/1"]
    assert (document.topic, document.subtopic, document.sentences[1]) == ("7", "7/7a", (" ", "#", "Advisers"))


@pytest.mark.parametrize("kind", ["xztar", "zip"])
def test_reads_an_archive(tmp_path, kind):
    write(tmp_path / "corpus")
    assert summary(shutil.make_archive(tmp_path / "packed", kind, tmp_path, "corpus")) == EXPECTED


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_reads_files_saved_on_windows(tmp_path, encoding):
    assert summary(write(tmp_path, CONLL.replace("\n", "\r\n"), encoding=encoding)) == EXPECTED


def test_a_repeated_document_counts_once(tmp_path):
    assert summary(write(tmp_path, CONLL + CONLL)) == EXPECTED


def test_chains_named_differently_in_the_two_files_count_once(tmp_path):
    assert summary(write(tmp_path, CONLL.replace("(quit)", "(3)"))) == EXPECTED


def test_json_alone_with_no_heads_or_document_keys(tmp_path):
    mention = {"doc_id": "a", "topic_id": 2, "sent_id": 0, "tokens_number": [0, 1], "coref_chain": 5}
    write(tmp_path, None, [mention | {"tokens_str": "old bridges"}])
    assert summary(tmp_path) == [("old bridges", "5", "bridge")]
    assert read_cdcr(tmp_path).mentions[0].topic == "2"


@pytest.mark.parametrize(
    ("conll", "mentions", "message"),
    [
        (CONLL.replace("| mayor)", ""), [], "line 2: a mention of mayor begins here and never ends"),
        (CONLL.replace("(mayor", "-"), [], "line 5: a mention of mayor ends here"),
        (CONLL.replace("(quit)", "quit"), [], "line 6: 'quit' is no coreference mark"),
        (CONLL.replace("\t0\t2\tof", "\tof"), [], "line 4: expected five columns"),
        (CONLL + CONLL.replace("The", "A"), [], "gives the document 7/7a/1 again"),
        (CONLL, {"mentions": []}, "must hold a JSON list"),
        (CONLL, [QUIT, QUIT | {"coref_chain": None}], "mention 2 lacks the field 'coref_chain'"),
        (CONLL, [QUIT | {"tokens_number": "4"}], "mention 1 must be an object"),
        (CONLL, ["quit"], "mention 1 must be an object"),
        (None, [], "holds no corpus"),
    ],
)
def test_bad_files_are_named_with_their_cause(tmp_path, conll, mentions, message):
    with pytest.raises(KgpipeError, match=message):
        read_cdcr(write(tmp_path, conll, mentions))


def test_a_truncated_archive_is_an_error(tmp_path):
    write(tmp_path / "corpus", "".join(CONLL.replace("7a/1", f"7a/{number}") for number in range(300)))
    archive = tmp_path / shutil.make_archive(tmp_path / "packed", "gztar", tmp_path, "corpus")
    archive.write_bytes(archive.read_bytes()[:-400])
    with pytest.raises(KgpipeError, match="Cannot read"):
        read_cdcr(archive)


def test_tells_a_corpus_from_other_paths(tmp_path):
    assert not is_cdcr(tmp_path)
    assert not is_cdcr(tmp_path / "absent")
    assert is_cdcr(write(tmp_path))
