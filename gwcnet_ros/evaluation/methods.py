"""What `gwcnet eval` scores: models, and SGBM beside them."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from gwcnet_ros.evaluation.sgbm import best_sgbm
from gwcnet_ros.input_format import InputFormat
from gwcnet_ros.runtime.model import ModelFolder, open_model
from gwcnet_ros.settings import MatcherSettings
from gwcnet_ros.stereo.images import pad_into, with_channels
from gwcnet_ros.stereo.matcher import StereoMatcher


@dataclass(frozen=True)
class Method:
    name: str
    description: str
    match: Callable[[np.ndarray, np.ndarray], tuple[np.ndarray, np.ndarray]]  # dense disparity, and what is valid
    authors_format: InputFormat | None = None  # set for the paper's networks, which get the authors' padding
    matcher: StereoMatcher | None = None

    def estimate(self, left: np.ndarray, right: np.ndarray, padded: tuple[int, int]) -> tuple[np.ndarray, np.ndarray]:
        if self.authors_format is None:
            return self.match(left, right)
        shape = (*np.maximum(left.shape[:2], padded), self.authors_format.channels)
        buffers = np.empty(shape, np.uint8), np.empty(shape, np.uint8)
        window = pad_into(buffers[0], left, self.authors_format)
        pad_into(buffers[1], right, self.authors_format)
        disparity, valid = self.match(*buffers)
        return disparity[window], valid[window]


SGBM = Method(
    "SGBM",
    "OpenCV's MODE_SGBM_3WAY, padded, with holes filled",
    lambda left, right: best_sgbm(left, with_channels(right, 1 if left.ndim == 2 else 3)),
)


def open_method(settings: MatcherSettings) -> Method:
    """The paper's networks run in torch FP32 unless another back end is named, to give the paper's figures."""
    is_paper = _architecture(settings.model) == "paper"
    if is_paper and settings.backend in ("auto", "torch"):
        settings = replace(settings, backend="torch", precision="fp32")
    return as_method(settings.model, StereoMatcher.from_settings(settings), is_paper)


def as_method(name: str, matcher: StereoMatcher, is_paper: bool) -> Method:
    def match(left: np.ndarray, right: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        result = matcher(left, right)
        return result.disparity, result.valid

    backend = matcher.backend
    return Method(name, backend.description, match, backend.input_format if is_paper else None, matcher)


def _architecture(name: str) -> str:
    model = open_model(name)
    if isinstance(model, ModelFolder):
        return model.architecture
    from gwcnet_ros.runtime.torch_backend import architecture_of

    return architecture_of(model)
