"""TAG in PyTorch, after section 3 of Zhang, Li and Zou (ACL 2023). Shapes: B batch, M mentions, L tokens."""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from kgpipe.extract.model.config import STATUS_FACTORS, Architecture, ModelConfig
from kgpipe.extract.model.layout import PAIR_FEATURES
from kgpipe.extract.torch.batch import MentionBatch, TokenBatch
from kgpipe.extract.torch.encoder import Encoded, Encoder


class Tables(NamedTuple):
    coarse_coreference: Tensor  # s_tc, [B, M, M]
    coarse_relation: Tensor  # s_tr, [B, M, M]
    coreference: Tensor  # s_gc, [B, M, M]
    margins: Tensor  # s_gr less its threshold class, [B, M, M, relations]
    sentence_attention: Tensor  # q summed over each sentence, [B, M, M, sentences]
    status_factors: Tensor  # [B, M, M, status outputs]


def localized_context(attention: Tensor) -> Tensor:
    """q of section 3.2.1, normalised: from [B, M, heads, L] to [B, M, M, L]."""
    with torch.autocast(attention.device.type, enabled=False):  # products of attention underflow in fp16
        by_token = attention.float().permute(0, 3, 1, 2).contiguous()
        overlap = by_token @ by_token.mT
        if overlap.requires_grad:  # a CPU would copy a strided gradient token by token
            overlap.register_hook(Tensor.contiguous)
        overlap = overlap.permute(0, 2, 3, 1).contiguous()
        return overlap / (overlap.sum(dim=-1, keepdim=True) + 1e-12)


class PairScorer(nn.Module):
    """Head and tail features of every pair, and a grouped biaffine function of them (3.2.1 and 3.2.4)."""

    def __init__(self, hidden: int, width: int, block: int, features: int, outputs: int) -> None:
        super().__init__()
        self.block = block
        # Each of the three projects for the head and for the tail at once.
        self.mention = nn.Linear(hidden, 2 * width)
        self.context = nn.Linear(hidden, 2 * width, bias=False)
        self.features = nn.Linear(features, 2 * width, bias=False)
        self.bilinear = nn.Linear(width * block, outputs, bias=False)
        self.linear = nn.Linear(2 * width, outputs)

    def forward(self, mentions: Tensor, hidden: Tensor, context: Tensor, features: Tensor) -> Tensor:
        # W(Hᵀq) = (HWᵀ)ᵀq, so tokens and mentions are projected once, not once a pair.
        pair = torch.einsum("bijl,bld->bijd", context, self.context(hidden)) + self.features(features)
        pair_head, pair_tail = pair.chunk(2, dim=-1)
        as_head, as_tail = self.mention(mentions).chunk(2, dim=-1)
        head = torch.tanh(as_head[:, :, None] + pair_head)  # [B, M, M, width]
        tail = torch.tanh(as_tail[:, None, :] + pair_tail)
        products = head.unflatten(-1, (-1, self.block, 1)) * tail.unflatten(-1, (-1, 1, self.block))
        return self.bilinear(products.flatten(-3)) + self.linear(torch.cat([head, tail], dim=-1))


class GraphLayer(nn.Module):
    """One step of the R-GCN (3.2.3)."""

    def __init__(self, hidden: int, architecture: Architecture) -> None:
        super().__init__()
        self.residual = architecture.residual
        self.edges = nn.Linear(len(architecture.edge_types) * hidden, hidden)

    def forward(self, nodes: Tensor, graphs: list[Tensor]) -> Tensor:
        update = torch.tanh(self.edges(torch.cat([graph @ nodes for graph in graphs], dim=-1)))
        return nodes + update if self.residual else update


class Tag(nn.Module):
    def __init__(self, config: ModelConfig) -> None:
        super().__init__()
        self.architecture = form = config.architecture
        hidden = config.encoder_config["hidden_size"]
        self.encoder = Encoder(config.encoder_config)
        self.mention_encoder = Encoder(config.encoder_config) if form.two_pass else None
        self.tagger = nn.Linear(hidden, 1 + 2 * len(config.types))  # O, then B and I of each type (3.1)
        self.types = nn.Embedding(len(config.types), hidden)
        nn.init.normal_(self.types.weight, std=0.1)
        self.coarse = PairScorer(hidden, form.coarse_width, form.block, PAIR_FEATURES, outputs=2)
        self.graph = nn.ModuleList(GraphLayer(hidden, form) for _ in range(form.graph_layers))
        fine_features = PAIR_FEATURES * (2 if form.cluster_context else 1)
        # Coreference, the threshold class, the relations, then the factors of their status.
        self.first_factor = 2 + len(config.relations)
        outputs = self.first_factor + config.status_outputs
        self.fine = PairScorer(hidden, form.fine_width, form.block, fine_features, outputs)
        self.loadings: nn.Embedding | None = None
        if config.statuses:
            self.loadings = nn.Embedding(len(config.relations), STATUS_FACTORS[1])
            nn.init.normal_(self.loadings.weight, std=0.3)
            nn.init.ones_(self.loadings.weight[:, 0])  # the first factor is common to all relations

    def tag(self, tokens: TokenBatch) -> tuple[Encoded, Tensor]:
        """The first pass, and its scores for each token's tag."""
        encoded = (self.mention_encoder or self.encoder)(*tokens)
        return encoded, self.tagger(encoded.hidden).float()

    def relate(self, encoded: Encoded, marked: TokenBatch | None, batch: MentionBatch) -> Tables:
        """The two-pass form reads `marked`, and the other goes on from the first pass."""
        return self.fill_tables(self.encoder(*marked) if marked else encoded, batch)

    def fill_tables(self, encoded: Encoded, batch: MentionBatch) -> Tables:
        anchors = torch.take_along_dim(encoded.hidden, batch.anchors[..., None], dim=1)
        mentions = batch.pooling @ anchors + self.types(batch.types)  # [B, M, hidden]
        rows = self.encoder.attention_rows(encoded, batch.anchors)
        attention = torch.einsum("bia,bhal->bihl", batch.pooling, rows)
        context = localized_context(attention)
        features = batch.features * self.architecture.pair_features
        coarse_coreference, coarse_relation = (
            self.coarse(mentions, encoded.hidden, context, features).float().unbind(-1)
        )

        graphs = self._graphs(coarse_coreference, coarse_relation, batch)
        for layer in self.graph:
            mentions = layer(mentions, graphs)

        if self.architecture.cluster_context:
            cluster = _soft_clusters(coarse_coreference.detach(), batch.mask)
            context = localized_context(torch.einsum("bik,bkhl->bihl", cluster, attention))
            pooled = torch.einsum(
                "bjn,binf->bijf", cluster, torch.einsum("bik,bknf->binf", cluster, features)
            )
            features = torch.cat([features, pooled], dim=-1)
        scores = self.fine(mentions, encoded.hidden, context, features).float()
        return Tables(
            coarse_coreference,
            coarse_relation,
            coreference=scores[..., 0],
            margins=scores[..., 2 : self.first_factor] - scores[..., 1:2],
            sentence_attention=torch.einsum("bijl,bls->bijs", context, batch.token_sentences).float(),
            status_factors=scores[..., self.first_factor :],
        )

    def _graphs(self, coreference: Tensor, relation: Tensor, batch: MentionBatch) -> list[Tensor]:
        """G_c, G_r and G_s of section 3.2.2. Each row sums to 1 over the real mentions."""
        same_sentence = batch.sentences[:, :, None] == batch.sentences[:, None, :]
        scores = {"coreference": coreference, "relation": relation, "syntax": ~same_sentence * -1e4}
        padding = ~batch.mask[:, None, :]
        return [
            scores[edge].masked_fill(padding, -1e9).softmax(dim=-1) for edge in self.architecture.edge_types
        ]


def _soft_clusters(coreference: Tensor, mask: Tensor) -> Tensor:
    """Each mention's weights over itself and those that the coarse table takes for the same entity."""
    likely = torch.sigmoid((coreference + coreference.mT) / 2) * mask[:, None, :]
    weights = torch.maximum(likely, torch.eye(mask.shape[1], device=mask.device))
    return weights / weights.sum(dim=-1, keepdim=True)
