"""The joint loss of section 3.3, extended to mentions, evidence, statuses and incomplete labels."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, logsigmoid, pad

from kgpipe.extract.model.config import STATUS_FACTORS, ModelConfig
from kgpipe.extract.torch.tag import Tag
from kgpipe.training.data.examples import NO_TAG
from kgpipe.training.loop.batches import PairLabels, TrainingBatch
from kgpipe.training.recipe import LossWeights

# A pair loss is summed over each mention's partners and divided by this, so larger windows weigh more.
_TYPICAL_MENTIONS = 25
# A window with fewer is divided by their number instead, down to this, or a sentence would teach little.
_MIN_MENTIONS = 8


def adaptive_threshold_loss(margins: Tensor, labels: Tensor) -> Tensor:
    """l of section 3.3 for each pair. A margin is a score less the threshold class's, whose own is thus 0.

    A teacher's label between 0 and 1 counts in that share as positive, and in the rest as negative.
    """

    def normaliser(shares: Tensor) -> Tensor:
        return pad(margins + shares.log().clamp(min=-1e4), (0, 1)).logsumexp(dim=-1)

    return ((normaliser(labels)[..., None] - margins) * labels).sum(dim=-1) + normaliser(1 - labels)


def listed_logit(true_logit: Tensor, recall_logit: Tensor) -> Tensor:
    """The logit of "true, and listed by labels that list only a share of what is true" (Elkan and Noto 2008).

    It levels off at that share, so a fact that the model is sure of costs little when it is not listed.
    """
    return logsigmoid(recall_logit) - torch.logaddexp(-true_logit, logsigmoid(-recall_logit))


class JointLoss(nn.Module):
    def __init__(
        self, config: ModelConfig, weights: LossWeights, recall: Sequence[float] | None = None
    ) -> None:
        super().__init__()
        self.config, self.weights = config, weights
        # The recall of the incomplete labels for each relation, as a logit. The last is for any relation.
        self.label_recall = nn.Parameter(torch.tensor(recall or [0.5] * (len(config.relations) + 1)).logit())

    def forward(self, model: Tag, batch: TrainingBatch) -> dict[str, Tensor]:
        """Each weighted term, summed over the examples."""
        encoded, tag_logits = model.tag(batch.tokens)
        tag_losses = cross_entropy(
            _fold_tags(tag_logits, batch.labelled_types).mT, batch.tags, reduction="none"
        )
        terms = {"mention": self.weights.mention * (tag_losses.sum(1) / (batch.tags != NO_TAG).sum(1)).sum()}
        if batch.mentions is None or batch.labels is None:
            return terms

        tables = model.relate(encoded, batch.marked, batch.mentions)
        coreference, relations, evidence = batch.labels.tables(len(self.config.relations))
        complete = batch.labels.complete[:, None, None]
        mask = batch.mentions.mask
        pairs = mask[:, :, None] & mask[:, None, :]
        counts = mask.sum(1).clamp(min=1)[:, None, None]
        pair_weights = pairs / (counts * counts.clamp(_MIN_MENTIONS, _TYPICAL_MENTIONS))

        def binary(scores: Tensor, truth: Tensor) -> Tensor:
            return binary_cross_entropy_with_logits(scores, truth, reduction="none")

        any_relation = torch.where(
            complete, tables.coarse_relation, listed_logit(tables.coarse_relation, self.label_recall[-1])
        )
        margins = torch.where(
            complete[..., None], tables.margins, listed_logit(tables.margins, self.label_recall[:-1])
        )
        margins = margins.masked_fill(~batch.labels.decided() & (relations == 0), -1e4)
        alpha = self.weights.fine
        coreference_losses = binary(tables.coarse_coreference, coreference)  # L_tc
        coreference_losses = coreference_losses + alpha * binary(tables.coreference, coreference)  # L_gc
        terms["coreference"] = self.weights.coreference * (coreference_losses * pair_weights).sum()
        related = relations.amax(-1)
        # A negative pair is weighted by the share of relations that were looked for.
        sure = torch.maximum(related, batch.labels.labelled.float().mean(-1)[:, None, None])
        terms["coarse"] = (binary(any_relation, related) * pair_weights * sure).sum()  # L_tr
        relation_losses = adaptive_threshold_loss(margins, relations) * pair_weights  # L_gr
        terms["relation"] = self.weights.relation * alpha * relation_losses.sum()
        terms["evidence"] = self.weights.evidence * _evidence_loss(tables.sentence_attention, evidence)
        if model.loadings is not None:
            status_losses = _status_loss(tables.status_factors, model.loadings, batch.labels)
            terms["status"] = self.weights.status * (status_losses * pair_weights).sum()
        return terms


def _fold_tags(logits: Tensor, labelled_types: Tensor) -> Tensor:
    """Where a type was not labelled, O stands for its tags too."""
    outside = pad(~labelled_types.repeat_interleave(2, dim=1), (1, 0), value=True)[:, None, :]
    folded = logits.masked_fill(~outside, -1e4).logsumexp(dim=-1, keepdim=True)
    return torch.cat([folded, logits.masked_fill(outside, -1e4)[..., 1:]], dim=-1)


def _status_loss(factors: Tensor, loadings: nn.Embedding, labels: PairLabels) -> Tensor:
    """For each mention pair, the mean over its facts of -log P(a status that the labels allow)."""
    rows, facts, heads, tails = labels.pairs_of(labels.triples).nonzero().T
    by_status = factors[rows, heads, tails].unflatten(-1, STATUS_FACTORS)
    logits = pad((by_status * loadings(labels.triples[rows, facts, 2])[:, None, :]).sum(-1), (1, 0))
    losses = logits.logsumexp(-1) - logits.masked_fill(~labels.statuses[rows, facts], -1e4).logsumexp(-1)
    weights, zeros = labels.confidences[rows, facts], factors.new_zeros(factors.shape[:3])
    totals = zeros.index_put((rows, heads, tails), weights, accumulate=True)
    return zeros.index_put((rows, heads, tails), losses * weights, accumulate=True) / totals.clamp(min=1)


def _evidence_loss(attention: Tensor, evidence: Tensor) -> Tensor:
    """Draws a pair's attention to its evidence sentences, as DREEAM does (Ma, Wang and Okazaki 2023)."""
    totals = evidence.sum(dim=-1, keepdim=True)
    wanted = evidence / totals.clamp(min=1e-6)
    # A teacher's relation is weighted by its confidence.
    weights = evidence.amax(dim=-1, keepdim=True).clamp(max=1)
    divergence = weights * (torch.xlogy(wanted, wanted) - wanted * (attention + 1e-6).log())
    return (divergence.sum(dim=(1, 2, 3)) / weights.sum(dim=(1, 2, 3)).clamp(min=1)).sum()
