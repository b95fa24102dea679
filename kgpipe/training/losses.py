"""The joint loss of section 3.3, extended to mentions, evidence and incomplete labels."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy, logsigmoid
from torch.nn.functional import pad as pad_axis

from kgpipe.tag.config import ModelConfig
from kgpipe.tag.model import Tag
from kgpipe.training.batches import TrainingBatch
from kgpipe.training.examples import NO_TAG
from kgpipe.training.recipe import LossWeights

# A pair loss is summed over each mention's partners and divided by this: a crowded window counts for more.
_TYPICAL_MENTIONS = 25


def adaptive_threshold_loss(margins: Tensor, labels: Tensor) -> Tensor:
    """l of section 3.3 for each pair. A margin is a score less the threshold class's, whose own is thus 0.

    A teacher's label between 0 and 1 counts in that share as positive, and in the rest as negative.
    """

    def normaliser(shares: Tensor) -> Tensor:
        return pad_axis(margins + shares.log().clamp(min=-1e4), (0, 1)).logsumexp(dim=-1)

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
        # How much of each relation the incomplete labels list, as a logit. The last is for any relation.
        self.label_recall = nn.Parameter(torch.tensor(recall or [0.5] * (len(config.relations) + 1)).logit())

    def forward(self, model: Tag, batch: TrainingBatch) -> dict[str, Tensor]:
        """Each weighted term, summed over the examples."""
        encoded, tag_logits = model.tag(batch.tokens)
        tag_losses = cross_entropy(tag_logits.mT, batch.tags, reduction="none")
        terms = {"mention": self.weights.mention * (tag_losses.sum(1) / (batch.tags != NO_TAG).sum(1)).sum()}
        if batch.mentions is None or batch.labels is None:
            return terms

        tables = model.relate(encoded, batch.marked, batch.mentions)
        coreference, relations, evidence = batch.labels.tables(len(self.config.relations))
        complete, labelled = batch.labels.complete[:, None, None], batch.labels.labelled[:, None, None]
        mask = batch.mentions.mask
        pairs = mask[:, :, None] & mask[:, None, :]
        pair_weights = pairs / (mask.sum(1).clamp(min=1) * _TYPICAL_MENTIONS)[:, None, None]

        def binary(scores: Tensor, truth: Tensor) -> Tensor:
            return binary_cross_entropy_with_logits(scores, truth, reduction="none")

        any_relation = torch.where(
            complete, tables.coarse_relation, listed_logit(tables.coarse_relation, self.label_recall[-1])
        )
        margins = torch.where(
            complete[..., None], tables.margins, listed_logit(tables.margins, self.label_recall[:-1])
        )
        alpha = self.weights.fine
        coreference_losses = binary(tables.coarse_coreference, coreference)  # L_tc
        coreference_losses = coreference_losses + alpha * binary(tables.coreference, coreference)  # L_gc
        terms["coreference"] = self.weights.coreference * (coreference_losses * pair_weights).sum()
        terms["coarse"] = (binary(any_relation, relations.amax(-1)) * pair_weights * labelled).sum()  # L_tr
        relation_losses = adaptive_threshold_loss(margins, relations) * pair_weights * labelled  # L_gr
        terms["relation"] = self.weights.relation * alpha * relation_losses.sum()
        terms["evidence"] = self.weights.evidence * _evidence_loss(tables.sentence_attention, evidence)
        return terms


def _evidence_loss(attention: Tensor, evidence: Tensor) -> Tensor:
    """Draws a pair's attention to its evidence sentences, as DREEAM does (Ma, Wang and Okazaki 2023)."""
    totals = evidence.sum(dim=-1, keepdim=True)
    wanted = evidence / totals.clamp(min=1e-6)
    # A teacher's doubtful relation counts for as little as its confidence.
    weights = evidence.amax(dim=-1, keepdim=True).clamp(max=1)
    divergence = weights * (torch.xlogy(wanted, wanted) - wanted * (attention + 1e-6).log())
    return (divergence.sum(dim=(1, 2, 3)) / weights.sum(dim=(1, 2, 3)).clamp(min=1)).sum()
