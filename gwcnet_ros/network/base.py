"""What every network offers to training, export and the torch back end."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

from torch import Tensor, nn

from gwcnet_ros.input_format import InputFormat


class StereoNetwork(nn.Module, ABC):
    """Images are (N, H, W, C) in 0 to 255, and padded as `input_format` says."""

    input_format: ClassVar[InputFormat]
    any_range: ClassVar[bool] = False  # one exported graph serves every disparity range
    config: Any  # a frozen dataclass, from which the network can be built again

    @abstractmethod
    def forward(self, left: Tensor, right: Tensor, disparity_range: int) -> tuple[Tensor, Tensor]:
        """Disparity and confidence, each (N, H, W)."""

    @abstractmethod
    def training_outputs(self, left: Tensor, right: Tensor, disparity_range: int) -> list[Tensor]:
        """What this network's loss reads."""

    def grow_from(self, smaller: "StereoNetwork") -> bool:
        """Takes its first weights from another kind of network, if it can."""
        return False

    def streamline(self) -> None:
        """Swaps layers for faster ones that give the same result. The network can then no longer be saved."""

    def float_layers(self) -> list[nn.Module]:
        """The layers that stay in FP32 when the rest runs in FP16 or INT8."""
        return []

    def unquantised_layers(self) -> list[nn.Module]:
        """More layers that stay in floating point, in the INT8 graph only."""
        return []
