"""After any history of changes and kills, an update equals a fresh build.

For a longer run: KGPIPE_TEST_KILLS=300 pytest tests/pipeline/test_histories.py
"""

import itertools
import json
import os
import random
import shutil
import signal

import pytest

from tests import interruptions
from tests.builds import CORPUS, Output, text, write_corpus
from tests.tiny import FIRMS, PEOPLE, TOWNS

KILLS = int(os.environ.get("KGPIPE_TEST_KILLS", "6"))
ACTIONS = ("add", "add", "edit", "prune", "delete", "rerun", "rename", "move", "correct", "outdate")
# From each landmark on, a run that changes the graph has at least this many changes to make to its folder.
LANDMARKS = (
    ("spill", 60),
    ("entities", 20),
    ("parts", 20),
    ("snapshot.json", 3),
    ("work/current", 20),
    ("former", 20),
)


def write_version(path, texts, version):
    records = ({"id": doc_id, "text": body, "version": version} for doc_id, body in texts.items())
    write_corpus(path, {}, map(json.dumps, records))


class History:
    def __init__(self, folder, dice):
        self.dice, self.corpus, self.sheet = dice, folder / "corpus", folder / "corrections.csv"
        self.texts, self.deleted, self.corrections = dict(CORPUS), set(), []
        self.file_of = dict.fromkeys(CORPUS, 0)
        self.outdated = {}  # earlier versions, in a file of their own, which count once the later ones go

    def change(self, action, step):
        dice = self.dice
        chosen = dice.choice(alive := sorted(self.texts.keys() - self.deleted))
        if action == "add" or (len(alive) < 4 and action in ("prune", "delete")):
            self.texts |= {f"{name}{step}": self.story() for name in ("new", "newer")}
        elif action == "edit":
            self.texts[chosen] = self.story()
        elif action == "prune":
            del self.texts[chosen]
        elif action == "rename":
            self.texts[f"renamed{step}"] = self.texts.pop(chosen)
        elif action == "move":
            self.file_of[chosen] = dice.randrange(3)
        elif action == "outdate":
            for doc_id in dice.sample(alive, 3):
                self.outdated.setdefault(doc_id, dice.choice([self.story(), self.texts[doc_id]]))
        elif action == "delete":
            self.deleted.add(chosen)
        elif action == "correct":
            merged = ",".join(dice.sample(FIRMS, 2))
            wrong = f"{dice.choice(PEOPLE)},{dice.choice(TOWNS)},lives_in"
            right = f"{dice.choice(PEOPLE)},{dice.choice(FIRMS)},works_for"
            self.corrections = [f"must_link,{merged},", f"wrong_fact,{wrong}", f"right_fact,{right}"]
            self.corrections = dice.sample(self.corrections, dice.randrange(4))

    def story(self):
        return text(*map(self.dice.choice, (PEOPLE, FIRMS, TOWNS)))

    def flags(self):
        shutil.rmtree(self.corpus, ignore_errors=True)
        self.corpus.mkdir()
        self.file_of = {doc_id: self.dice.randrange(3) for doc_id in self.texts} | self.file_of
        for number in {self.file_of[doc_id] for doc_id in self.texts}:
            texts = {doc_id: body for doc_id, body in self.texts.items() if self.file_of[doc_id] == number}
            write_version(self.corpus / f"{number}.jsonl", texts, 2)
        if self.outdated:
            write_version(self.corpus / "outdated.jsonl", self.outdated, 1)
        self.sheet.write_text("\n".join(["action,name,other_name,predicate", *self.corrections]))
        corrections = self.sheet if self.corrections else "none"
        return ["--input", self.corpus, "--prune", "--max_reject_rate=1", "--corrections", corrections]

    def deletions(self):
        return ["--delete", *self.deleted] * bool(self.deleted)


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(-(-KILLS // 20)))
def test_an_update_equals_a_fresh_build(tiny_model, tmp_path, small_segments, seed):
    dice, output = random.Random(seed), Output(tmp_path / "kg")
    history, model = History(tmp_path, dice), ("--model", tiny_model)
    output.build(*history.flags(), *model)
    kills, retired, ids = 0, set(), output.ids()
    actions = itertools.chain.from_iterable(dice.sample(ACTIONS, len(ACTIONS)) for _ in itertools.count())
    for step, action in enumerate(actions):
        history.change(action, step)
        flags, fresh = history.flags(), Output(tmp_path / f"fresh{step}")
        fresh.build(*flags, *history.deletions(), *model)
        flags += history.deletions() * (action == "delete")  # the graph remembers them
        if dice.random() < 0.8:
            before, (landmark, span) = output.content(ids=False), dice.choice(LANDMARKS)
            arguments = output.path, flags, landmark, dice.randrange(span)
            code = interruptions.finish(interruptions.start(interruptions.build_until_killed, *arguments))
            assert code in (0, -signal.SIGKILL)
            kills += code != 0
            assert output.content(ids=False) in (before, fresh.content(ids=False)), (step, action)
            assert output.triples()
        output.build(*flags)

        assert output.texts().keys() == {*history.texts, *history.outdated} - history.deleted
        assert output.content(ids=False) == fresh.content(ids=False), (step, action)
        assert output.has_the_triples_of_its_tables(), (step, action)
        now = output.ids()
        people = now.keys() & ids.keys() & {*PEOPLE, *TOWNS}  # firms are merged and split
        assert all(now[name] == ids[name] for name in people), (step, action)
        assert not retired & set(now.values())
        retired |= set(ids.values()) - set(now.values())
        ids = now
        if kills == min(KILLS, 20):
            break
    assert len(list((output.path / "snapshots").iterdir())) == 2
