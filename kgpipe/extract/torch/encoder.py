"""A Hugging Face encoder with word shapes, optional low-rank adapters, and its last layer's attention."""

from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn
from transformers import AutoConfig, AutoModel

from kgpipe.extract.model.config import first_position
from kgpipe.extract.model.tokens import WORD_SHAPES


class Encoded(NamedTuple):
    hidden: Tensor  # [batch, tokens, width]
    queries: Tensor  # the last layer's, [batch, tokens, width]
    keys: Tensor
    mask: Tensor  # [batch, tokens], true for real tokens


class Adapted(nn.Module):
    """A frozen linear layer plus a trained update of low rank (Hu et al. 2022)."""

    def __init__(self, linear: nn.Linear, rank: int) -> None:
        super().__init__()
        self.weight, self.bias = linear.weight.requires_grad_(False), linear.bias
        self.adapter_down = nn.Parameter(torch.randn(rank, linear.in_features) / linear.in_features**0.5)
        self.adapter_up = nn.Parameter(torch.zeros(linear.out_features, rank))
        self.frozen: Callable[[Tensor], Tensor] | None = None  # a faster way to multiply by `weight`

    def forward(self, x: Tensor) -> Tensor:
        update = nn.functional.linear(x @ self.adapter_down.T, self.adapter_up, self.bias)
        return update + (self.frozen(x) if self.frozen else x @ self.weight.T)


class Encoder(nn.Module):
    def __init__(self, encoder_config: dict[str, Any]) -> None:
        super().__init__()
        # Without dropout on attention, every layer can use the fused kernel.
        config = AutoConfig.for_model(**encoder_config | {"attention_probs_dropout_prob": 0.0})
        self.base = AutoModel.from_config(config, add_pooling_layer=False, dtype=torch.float32)
        self.base.embeddings.word_embeddings.requires_grad_(False)
        self.shapes = nn.Embedding(WORD_SHAPES, config.hidden_size)
        nn.init.zeros_(self.shapes.weight)
        self.heads: int = config.num_attention_heads
        self.first_position = first_position(encoder_config)

    def add_adapters(self, rank: int) -> None:
        self.base.embeddings.position_embeddings.requires_grad_(False)
        for module in list(self.base.encoder.modules()):
            for name, child in module.named_children():
                if isinstance(child, nn.Linear):
                    setattr(module, name, Adapted(child, rank))

    def forward(self, token_ids: Tensor, shapes: Tensor, mask: Tensor) -> Encoded:
        embeddings = self.base.embeddings
        # Markers can push a full window past the last position, which they then share.
        positions = torch.arange(token_ids.shape[1], device=token_ids.device) + self.first_position
        hidden = embeddings(
            inputs_embeds=embeddings.word_embeddings(token_ids) + self.shapes(shapes),
            position_ids=positions.clamp(max=embeddings.position_embeddings.num_embeddings - 1)[None],
            token_type_ids=torch.zeros_like(token_ids),
        )
        # Asking a GPU whether anything is padded would wait for it.
        attention_mask = None if mask.is_cpu and mask.all() else mask[:, None, None, :]
        *layers, last = self.base.encoder.layer
        for layer in layers:
            hidden = layer(hidden, attention_mask)
        attention = last.attention.self
        queries, keys, values = attention.query(hidden), attention.key(hidden), attention.value(hidden)
        context = nn.functional.scaled_dot_product_attention(
            self._split_heads(queries), self._split_heads(keys), self._split_heads(values), attention_mask
        )
        hidden = last.attention.output(context.transpose(1, 2).flatten(2), hidden)
        return Encoded(last.output(last.intermediate(hidden), hidden), queries, keys, mask)

    def attention_rows(self, encoded: Encoded, tokens: Tensor) -> Tensor:
        """The last layer's attention from `tokens` [batch, n] alone: [batch, heads, n, tokens]."""
        queries = self._split_heads(torch.take_along_dim(encoded.queries, tokens[..., None], dim=1))
        scores = queries @ self._split_heads(encoded.keys).mT / queries.shape[-1] ** 0.5
        return scores.float().masked_fill(~encoded.mask[:, None, None, :], -torch.inf).softmax(dim=-1)

    def _split_heads(self, x: Tensor) -> Tensor:
        return x.unflatten(-1, (self.heads, -1)).transpose(1, 2)
