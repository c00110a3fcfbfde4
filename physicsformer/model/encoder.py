"""PhysicsFormer: the trunk, its heads and the contact detector."""

import torch
from pydantic import NonNegativeInt, PositiveFloat, PositiveInt
from torch import Tensor, nn

from physicsformer.core.config import Config
from physicsformer.data import table
from physicsformer.model.contact_detector import ContactDetector, DetectorConfig
from physicsformer.model.heads.dynamics import DynamicsHead, Step
from physicsformer.model.heads.frame import FrameHead, FrameHeadConfig
from physicsformer.model.heads.impulses import ImpulseHead
from physicsformer.model.heads.outcome import OutcomeHead
from physicsformer.model.heads.qa import QAHead
from physicsformer.model.heads.schema import SchemaHead
from physicsformer.model.trunk import Trunk, TrunkConfig


class EncoderConfig(Config):
    trunk: TrunkConfig = TrunkConfig()
    detector: DetectorConfig = DetectorConfig()
    frame_head: FrameHeadConfig = FrameHeadConfig()
    impulse_width: NonNegativeInt = 0  # of the head that predicts 3-D contact; with 0 there is none
    step_time: PositiveFloat = 4 * table.FRAME_TIME  # how far ahead one step looks
    context: PositiveInt = 1  # steps that the trunk sees at once

    def stride(self, frame_time: float) -> int:
        """The frames in one step."""
        return max(round(self.step_time / frame_time), 1)


class PhysicsFormer(nn.Module):
    knows_table: Tensor  # whether the detector and the `frame` head are trained

    def __init__(self, config: EncoderConfig) -> None:
        super().__init__()
        self.config = config
        self.trunk = Trunk(config.trunk)
        self.dynamics = DynamicsHead(config.trunk)
        self.schema = SchemaHead(config.trunk)
        self.qa = QAHead(config.trunk)
        self.outcome = OutcomeHead(config.trunk)
        self.detector = ContactDetector(config.detector)
        self.frame_head = FrameHead(config.frame_head)
        self.impulses = ImpulseHead(config.impulse_width) if config.impulse_width else None
        self.register_buffer("knows_table", torch.tensor(False))

    @property
    def device(self) -> torch.device:
        return self.knows_table.device

    def step(self, states: Tensor, conditions: Tensor, touching: Tensor | None = None) -> Step:
        """Each frame of `states` [B, T, N, 35], one step on."""
        return self.dynamics(states, conditions, self.trunk(states, conditions), touching)
