"""What a model asks of its input. `model.json` stores it, so that no caller needs to know the kind of network."""

from dataclasses import dataclass


@dataclass(frozen=True)
class InputFormat:
    channels: int
    stride: int  # height, width and disparity range are multiples of this
    pad_top: bool  # otherwise the bottom is padded; the right side always is
    fill: tuple[int, ...] | None  # None repeats the edge pixels
    bytes_per_cell: float  # peak memory per height x width x range

    def round_up(self, length: int) -> int:
        return -(-length // self.stride) * self.stride
