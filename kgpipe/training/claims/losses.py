"""The loss of one batch. Each stage's worst mistakes are the false claims that the next learns from."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional

from kgpipe.extract.claims.heads import VERDICTS, Heads
from kgpipe.extract.claims.passages import ClaimTokenizer, Passage
from kgpipe.extract.claims.torch_encoder import TorchEncoder
from kgpipe.records import ASSERTED
from kgpipe.training.claims.examples import FALSE, HOLDS, OPEN, Example, Label, NamedRelation

Claim = tuple[str, int, int]  # relation, subject, object

_TRUE_CLAIMS, _NEAR_MISSES = 6, 2  # at most, for each passage
_EXTRA_RELATIONS = 4  # beside those that hold in a batch
_TRUE_WEIGHT = 3  # the screen's misses are final, and its false alarms are not
_UNLABELLED_WEIGHT = 0.2  # of a related pair under another passage's wording, which may be true of it too
LOSS_WEIGHTS = {"screen": 0.12, "skim": 0.7, "evidence": 0.3, "check": 1}
_ALLOWED = {name: [verdict == name for verdict in VERDICTS] for name in VERDICTS} | {
    HOLDS: [verdict in ASSERTED for verdict in VERDICTS]
}


@dataclass(frozen=True)
class Objective:
    tokenizer: ClaimTokenizer
    relations: Mapping[str, NamedRelation]
    frequencies: Counter[str]
    bundled_in_batch: int

    def losses(
        self, encoder: TorchEncoder, heads: Heads, batch: Sequence[Example], random: np.random.Generator
    ) -> Tensor:
        """Those of LOSS_WEIGHTS, each summed over the batch."""
        chosen = [self._true_claims(example, random) for example in batch]
        names = list(
            dict.fromkeys([*(claim[0] for claims in chosen for claim in claims), *self._extra(batch, random)])
        )
        patterns = [self.tokenizer.pattern(self._says(name, random)) for name in names]
        groups = [[example.passage.tokens] for example in batch] + [[pattern.tokens for pattern in patterns]]
        (*states, pattern_states), memories = encoder.read(groups)
        parts = pattern_states.split([len(pattern.tokens.ids) for pattern in patterns])
        vectors = torch.stack([heads.relation(*pair) for pair in zip(patterns, parts, strict=True)])
        screen_loss = skim_loss = evidence_loss = vectors.new_zeros(())
        for example, passage_states, claims in zip(batch, states, chosen, strict=True):
            logits = _by_cluster(
                heads.pairs(example.passage, passage_states) @ vectors.T, example.passage.clusters
            )
            truth, weights = _targets(example, names)
            screen_loss = screen_loss + functional.binary_cross_entropy_with_logits(
                logits, logits.new_tensor(truth), logits.new_tensor(weights), reduction="sum"
            )
            claims += self._false_claims(example, names, logits.detach().cpu().numpy(), claims, random)
        asked = [n for n, claims in enumerate(chosen) if claims]
        tokens = [
            [
                self.tokenizer.claim(self._says(name, random), batch[n].passage, *ends)
                for name, *ends in chosen[n]
            ]
            for n in asked
        ]
        checks, answers = [], []
        for n, own, skimmed in zip(
            asked, tokens, encoder.skim([memories[n] for n in asked], tokens), strict=True
        ):
            passage, ends = batch[n].passage, [claim[1:] for claim in chosen[n]]
            labels = [batch[n].label(*claim) for claim in chosen[n]]
            verdicts = heads.verdicts(skimmed, "skim")
            skim_loss = skim_loss + _missed(verdicts, np.array([_ALLOWED[label.status] for label in labels]))
            evidence = heads.evidence(passage, states[n], skimmed, ends)
            stating = np.array([_stating(label, evidence.shape[1]) for label in labels])
            evidence_loss = evidence_loss + _missed(evidence, stating)
            sentences = np.where(stating, evidence.detach().cpu().numpy(), -np.inf).argmax(axis=1).tolist()
            for k in _worth_checking(passage, labels, verdicts.detach(), random):
                cited = passage.evidence(sentences[k], *ends[k])
                checks.append([self.tokenizer.with_evidence(own[k], passage, cited)])
                answers.append(_ALLOWED[labels[k].status])
        checked = torch.stack([own_states[0] for own_states in encoder.read(checks)[0]])
        check_loss = _missed(heads.verdicts(checked, "check"), np.array(answers))
        losses = (screen_loss, skim_loss, evidence_loss, check_loss)
        return torch.stack(
            [loss * weight for loss, weight in zip(losses, LOSS_WEIGHTS.values(), strict=True)]
        )

    def _says(self, name: str, random: np.random.Generator) -> str:
        if name not in self.relations:
            return name
        says = self.relations[name].says
        return says[0] if random.random() < 0.2 else says[random.integers(len(says))]

    def _true_claims(self, example: Example, random: np.random.Generator) -> list[Claim]:
        """Rare relations first, and few claims of any one."""
        claims = example.true_claims()
        counts = Counter(name for name, _, _ in claims)
        odds = [
            (
                1
                if name in self.relations and self.relations[name].bundled
                else min(1, 100 / self.frequencies[name]) ** 0.7
            )
            / counts[name] ** 0.5
            for name, _, _ in claims
        ]
        limit = min(_TRUE_CLAIMS, 2 + len(example.passage.tokens.ids) // 20)
        return [claims[n] for n in np.argsort(-np.log(odds) - random.gumbel(size=len(claims)))[:limit]]

    def _extra(self, batch: Sequence[Example], random: np.random.Generator) -> list[str]:
        labelled = sorted(self.relations.keys() & {name for example in batch for name in example.complete})
        bundled = [name for name in labelled if self.relations[name].bundled]
        draws = (bundled, self.bundled_in_batch), (labelled, _EXTRA_RELATIONS)
        return [names[n] for names, count in draws for n in random.permutation(len(names))[:count]]

    def _false_claims(
        self,
        example: Example,
        names: Sequence[str],
        logits: np.ndarray,
        true: Sequence[Claim],
        random: np.random.Generator,
    ) -> list[Claim]:
        """Labelled near misses, the screen's highest false scores, and at times a true claim reversed."""
        near = [
            (name, *ends)
            for name, labels in example.claims.items()
            for ends, label in labels.items()
            if label.status == FALSE
        ]
        claims = [near[n] for n in random.permutation(len(near))[:_NEAR_MISSES]]
        truth, weights = _targets(example, names)
        known = (truth == 0) & (weights > 0) & np.array([name in example.complete for name in names])
        scores = np.where(known, logits + 0.7 * random.gumbel(size=logits.shape), -np.inf)
        clusters = np.unique(example.passage.clusters).tolist()
        for cell in np.argsort(-scores, axis=None)[: min(len(true) + 1, known.sum())]:
            subject, target, name = np.unravel_index(cell, scores.shape)
            claims.append((names[name], clusters[subject], clusters[target]))
        if true and random.random() < 0.4:
            relation, first, second = true[0]
            if example.label(relation, second, first).status == FALSE:
                claims.append((relation, second, first))
        return list(dict.fromkeys(claims))


def _stating(label: Label, sentences: int) -> np.ndarray:
    """Which sentences may be cited: any, where the labels do not say."""
    return np.asarray(
        np.isin(np.arange(sentences), label.sentences) | (label.status == FALSE or not label.sentences)
    )


def _worth_checking(
    passage: Passage, labels: Sequence[Label], verdicts: Tensor, random: np.random.Generator
) -> list[int]:
    """A few true and a few false claims. The skim's mistakes, and rare statuses, are likelier."""
    false = np.array([label.status == FALSE for label in labels])
    rare = np.array([label.status not in ("stated", HOLDS) for label in labels])
    belief = (verdicts[:, :-1].logsumexp(dim=1) - verdicts[:, -1]).cpu().numpy()
    order = np.argsort(-np.where(false, belief, 1.5 * rare - 0.2 * belief) - random.gumbel(size=len(labels)))
    count = min(1 + len(passage.tokens.ids) // 55, 3)
    return [*order[~false[order]][:count], *order[false[order]][: count + (random.random() < 0.3)]]


def _by_cluster(logits: Tensor, clusters: np.ndarray) -> Tensor:
    """From pairs of mentions to pairs of clusters, by the best."""
    index = torch.as_tensor(np.unique(clusters, return_inverse=True)[1], device=logits.device)
    count = int(index.max()) + 1
    cells = (index[:, None] * count + index).flatten()[:, None].expand(-1, logits.shape[2])
    best = logits.new_zeros(count * count, logits.shape[2])
    return best.scatter_reduce(0, cells, logits.flatten(0, 1), "amax", include_self=False).unflatten(
        0, (count, count)
    )


def _targets(example: Example, names: Sequence[str]) -> tuple[np.ndarray, np.ndarray]:
    """Truth and weight, each [subjects, objects, relations]."""
    place = {cluster: n for n, cluster in enumerate(np.unique(example.passage.clusters).tolist())}
    truth = np.zeros((len(place), len(place), len(names)), np.float32)
    weights = np.ones_like(truth) - np.eye(len(place), dtype=np.float32)[..., None]
    unlabelled = [name not in example.complete for name in names]
    for _, subject, target in example.true_claims():
        weights[place[subject], place[target], unlabelled] = _UNLABELLED_WEIGHT
        weights[place[target], place[subject], unlabelled] = _UNLABELLED_WEIGHT
    for number, name in enumerate(names):
        for (subject, target), label in example.claims.get(name, {}).items():
            cell = place[subject], place[target], number
            truth[cell] = label.status not in (FALSE, OPEN)
            weights[cell] = {FALSE: 1, OPEN: 0}.get(label.status, _TRUE_WEIGHT)
    return truth, weights


def _missed(logits: Tensor, allowed: np.ndarray) -> Tensor:
    """Cross-entropy, where any of the allowed classes is right."""
    right = logits.masked_fill(torch.as_tensor(~allowed, device=logits.device), -torch.inf)
    return (logits.logsumexp(dim=1) - right.logsumexp(dim=1)).sum()
