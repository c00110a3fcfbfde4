import copy

import pytest
import torch
from torch import nn
from transformers.pytorch_utils import Conv1D

from physicsformer.adapter.language.lora import Lora


@pytest.mark.parametrize("layer", [lambda: nn.Linear(6, 10), lambda: nn.Linear(6, 10, False), lambda: Conv1D(10, 6)])
def test_it_gives_pefts_outputs_and_gradients(layer):
    found, start = [], nn.Sequential(layer())
    for fused in (True, False):
        torch.manual_seed(0)
        lora = Lora(network := copy.deepcopy(start), 2, 5, ["0"], fused)
        for weight in lora.weights().values():
            nn.init.normal_(weight)
        y = network(x := torch.randn(3, 4, 6, requires_grad=True))
        found.append([y, *torch.autograd.grad(y.sin().sum(), [x, *lora.weights().values()])])
    torch.testing.assert_close(*found, atol=1e-4, rtol=1e-4)
