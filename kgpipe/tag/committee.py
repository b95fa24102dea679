"""Several models that answer as one, with the mean of their scores."""

from collections.abc import Sequence
from typing import cast

import torch
from torch import Tensor, nn

from kgpipe.tag.batch import MentionBatch, TokenBatch
from kgpipe.tag.encoder import Encoded
from kgpipe.tag.model import Tables, Tag


class Committee(nn.Module):
    """Its members share a tokenizer, their types and relations, and their number of passes."""

    def __init__(self, members: Sequence[Tag]) -> None:
        super().__init__()
        self.members = cast(Sequence[Tag], nn.ModuleList(members))
        self.architecture = members[0].architecture

    def tag(self, tokens: TokenBatch) -> tuple[Sequence[Encoded], Tensor]:
        encoded, logits = zip(*(member.tag(tokens) for member in self.members), strict=True)
        return encoded, torch.stack(logits).mean(dim=0)

    def relate(self, encoded: Sequence[Encoded], marked: TokenBatch | None, batch: MentionBatch) -> Tables:
        tables = [
            member.relate(own, marked, batch) for member, own in zip(self.members, encoded, strict=True)
        ]
        return Tables._make(torch.stack(table).mean(dim=0) for table in zip(*tables, strict=True))
