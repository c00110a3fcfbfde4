"""The head that names a scene's schema."""

import torch.nn.functional as F
from torch import Tensor, nn

from physicsformer.data.schemas.catalog import MAX_SCHEMAS
from physicsformer.model.layers import mlp
from physicsformer.model.trunk import Tokens, TrunkConfig


class SchemaHead(nn.Module):
    def __init__(self, config: TrunkConfig) -> None:
        super().__init__()
        self.classify = mlp(config.pooled_width, 2 * config.width, MAX_SCHEMAS)

    def forward(self, tokens: Tokens) -> Tensor:
        """Logits [B, MAX_SCHEMAS], in the curriculum's order."""
        return self.classify(tokens.pooled())

    def loss(self, tokens: Tokens, schemas: Tensor) -> Tensor:
        return F.cross_entropy(self(tokens), schemas)
