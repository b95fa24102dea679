"""Examples as padded tensors. Relations stay lists until they are on the device that trains."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import one_hot

from kgpipe.extract.model.layout import lay_out
from kgpipe.extract.torch.batch import MentionBatch, TokenBatch, pad
from kgpipe.training.data.examples import NO_TAG, LabelledWindow


class PairLabels(NamedTuple):
    """Shapes: B batch, M mentions, K facts, S sentences."""

    clusters: Tensor  # [B, M], and -1 for padding
    triples: Tensor  # [B, K, 3], where padding has no confidence
    confidences: Tensor  # [B, K]
    evidence: Tensor  # [B, K, S]
    statuses: Tensor  # [B, K, statuses]
    undecided: Tensor  # [B, n, 3], where padding relates a cluster to itself
    labelled: Tensor  # [B, relations]
    complete: Tensor  # [B]

    def tables(self, relation_count: int) -> tuple[Tensor, Tensor, Tensor]:
        """Coreference [B, M, M], relations [B, M, M, relations] and evidence [B, M, M, S]."""
        size, count = self.clusters.shape
        rows = torch.arange(size, device=self.clusters.device)[:, None]
        subjects, objects, predicates = self.triples.unbind(-1)
        # Padding's -1 names the spare last cluster, which has no facts.
        shape = (size, count + 1, count + 1)
        pairs = (rows * shape[1] + subjects) * shape[2] + objects
        relations = self.confidences.new_zeros(*shape, relation_count)
        cells = (pairs * relation_count + predicates).flatten()
        relations.view(-1).scatter_reduce_(0, cells, self.confidences.flatten(), "amax")
        evidence = self.confidences.new_zeros(*shape, self.evidence.shape[-1])
        support = self.evidence * self.confidences[..., None]
        evidence.flatten(0, 2).index_add_(0, pairs.flatten(), support.flatten(0, 1))
        heads, tails = self.clusters[:, :, None], self.clusters[:, None, :]
        by_mention = (rows[..., None], heads, tails)
        return (heads == tails).float(), relations[by_mention], evidence[by_mention]

    def pairs_of(self, triples: Tensor) -> Tensor:
        """True for each triple's mention pairs: from [B, K, 3] to [B, K, M, M]."""
        heads, tails = (self.clusters[:, None, :] == triples[..., end, None] for end in (0, 1))
        distinct = triples[..., 0] != triples[..., 1]
        return heads[..., None] & tails[..., None, :] & distinct[..., None, None]

    def decided(self) -> Tensor:
        """[B, M, M, relations]: true where a relation that is not listed is false."""
        predicates = one_hot(self.undecided[..., 2], self.labelled.shape[1]).float()
        undecided = torch.einsum("bkij,bkr->bijr", self.pairs_of(self.undecided).float(), predicates)
        return self.labelled[:, None, None, :] & (undecided == 0)


class TrainingBatch(NamedTuple):
    tokens: TokenBatch
    tags: Tensor
    labelled_types: Tensor  # [B, types]
    marked: TokenBatch | None = None  # for the two-pass form
    mentions: MentionBatch | None = None  # this and the labels are None where no window has a mention
    labels: PairLabels | None = None

    @classmethod
    def of(cls, examples: Sequence[LabelledWindow], marker: int | None) -> "TrainingBatch":
        tokens = TokenBatch.of([example.window for example in examples])
        tags = pad([example.tags for example in examples], NO_TAG)
        types = pad([example.labelled_types for example in examples])
        if not any(example.mentions for example in examples):
            return cls(tokens, tags, types)
        layouts = [lay_out(example.window, example.mentions, marker) for example in examples]
        labels = PairLabels._make(
            [
                pad([example.clusters for example in examples], -1),
                *(pad(arrays) for arrays in zip(*(example.facts for example in examples), strict=True)),
                pad([example.labelled for example in examples]),
                torch.from_numpy(np.array([example.complete for example in examples])),
            ]
        )
        marked = None if marker is None else TokenBatch.of(layouts)
        return cls(tokens, tags, types, marked, MentionBatch.of(layouts), labels)

    def to(self, device: torch.device) -> "TrainingBatch":
        def moved(part: Any) -> Any:
            if isinstance(part, Tensor):
                return part.to(device, non_blocking=True)
            return None if part is None else part._make(map(moved, part))

        return moved(self)
