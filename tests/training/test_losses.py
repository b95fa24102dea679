import pytest
import torch

from kgpipe.extract.extractor import Predictor
from kgpipe.extract.model.folder import read_model_info
from kgpipe.labelled.document import LabelledDocument
from kgpipe.labelled.offsets import parse_offsets
from kgpipe.records import Relation
from kgpipe.training.data.examples import make_examples
from kgpipe.training.data.rules import close_under, mine_rules
from kgpipe.training.loop.batches import TrainingBatch
from kgpipe.training.loop.losses import JointLoss, _evidence_loss, adaptive_threshold_loss, listed_logit
from kgpipe.training.recipe import LossWeights
from tests.tiny import STORIES


@pytest.mark.parametrize("positive", [[], [1], [0, 3]])
def test_the_relation_loss_is_the_papers_formula(positive):
    scores, threshold = torch.tensor([0.3, -1.2, 2.0, 0.9]), torch.tensor(0.4)
    labels = torch.tensor([index in positive for index in range(4)])
    expected = -(scores[labels].exp() / (scores[labels].exp().sum() + threshold.exp())).log().sum()
    expected -= (threshold.exp() / (scores[~labels].exp().sum() + threshold.exp())).log()
    torch.testing.assert_close(adaptive_threshold_loss(scores - threshold, labels.float()), expected)


def test_a_listed_fact_is_one_that_is_true_and_was_noticed():
    true, recall = torch.tensor([-30.0, -2.0, 0.0, 3.0, 30.0]), torch.tensor(-0.5)
    torch.testing.assert_close(listed_logit(true, recall).sigmoid(), true.sigmoid() * recall.sigmoid())


@pytest.fixture(scope="module")
def loss_of(tiny_model):
    predictor = Predictor.load(read_model_info(str(tiny_model)), "cpu", reference=True)
    loss = JointLoss(predictor.config, LossWeights())

    def loss_of(*records, complete=True):
        documents = [parse_offsets(record, "") for record in records]
        examples = [
            e for d in documents for e in make_examples(d, complete, predictor.tokenizer, predictor.config)
        ]
        return {
            name: term.item()
            for name, term in loss(predictor.backend.forward.model, TrainingBatch.of(examples, None)).items()
        }

    return loss_of


def test_a_missing_label_costs_little_where_labels_are_known_to_be_incomplete(loss_of):
    gap = STORIES[0] | {"relations": STORIES[0]["relations"][:1]}
    assert loss_of(gap, complete=False)["relation"] < loss_of(gap)["relation"] / 3
    assert loss_of(STORIES[0] | {"relations": None})["relation"] == 0


def test_a_padded_batch_has_the_loss_of_its_windows(loss_of):
    records = [
        STORIES[0] | {"relations": STORIES[0]["relations"][:1]},
        {"text": "Oslo works for Ben", "mentions": [{"start": 0, "end": 4, "type": "Firm"}], "relations": []},
        {"text": "Acme", "mentions": []},
    ]
    singles = [loss_of(record) for record in records]
    for name, value in loss_of(*records).items():
        assert value == pytest.approx(sum(single.get(name, 0) for single in singles), abs=1e-4)


def test_rules_mined_from_complete_labels_fill_gaps():
    def document(*triples):
        return LabelledDocument("", "", (), tuple(Relation(*triple, 1.0, ()) for triple in triples))

    chain = [(0, "in", 1), (1, "in", 2), (0, "in", 2)]
    full = document(*chain, *((tail, "holds", head) for head, _, tail in chain))
    sometimes = [document((0, "likes", 1), (1, "likes", 0))] * 10 + [document((0, "likes", 1))] * 10
    rules = mine_rules([full] * 10 + sometimes)
    closed = close_under(document((5, "in", 6), (6, "in", 7), (5, "likes", 8)), rules)
    assert {(r.subject_cluster, r.predicate, r.object_cluster) for r in closed.relations} == {
        *((head, "in", tail) for head, tail in [(5, 6), (6, 7), (5, 7)]),
        *((tail, "holds", head) for head, tail in [(5, 6), (6, 7), (5, 7)]),
        (5, "likes", 8),
    }


def test_a_doubtful_relations_evidence_counts_by_its_confidence():
    attention = torch.tensor([[0.5, 0.5], [0.25, 0.75]]).view(1, 1, 2, 2)
    evidence = torch.tensor([[2.0, 0], [0.1, 0]]).view(1, 1, 2, 2)  # two sure relations, and a doubtful one
    expected = -(attention[0, 0, 0, 0].log() + 0.1 * attention[0, 0, 1, 0].log()) / 1.1
    assert _evidence_loss(attention, evidence).item() == pytest.approx(expected.item(), abs=1e-4)
