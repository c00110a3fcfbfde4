import pytest
import torch

from physicsformer.adapter.language.model import LanguageConfig, LanguageModel
from physicsformer.adapter.prefix_lm import AdapterConfig
from physicsformer.adapter.scene.model import SceneLM


@pytest.fixture
def tiny_scene(tiny_lm, encoder):
    torch.manual_seed(0)
    return SceneLM(encoder, AdapterConfig(kind="scene"), LanguageModel(LanguageConfig(name=str(tiny_lm)))).eval()
