"""The reference back end. It is the only one that runs bare checkpoints."""

import numpy as np
import torch

from gwcnet_ros.errors import BackendError
from gwcnet_ros.machine import cpu_quota
from gwcnet_ros.network.base import StereoNetwork
from gwcnet_ros.network.checkpoints import describe, load_checkpoint
from gwcnet_ros.network.inference import for_inference
from gwcnet_ros.network.replay import Replayed
from gwcnet_ros.runtime.base import Backend
from gwcnet_ros.runtime.model import Model
from gwcnet_ros.settings import MatcherSettings


def architecture_of(model: Model) -> str:
    return describe(load_checkpoint(model.weights, align_corners=False).network)["architecture"]


class NetworkBackend(Backend):
    """Runs a copy of a network that is in memory."""

    name = "torch"

    def __init__(self, network: StereoNetwork, settings: MatcherSettings) -> None:
        self.uses_gpu = torch.cuda.is_available()
        self._device = torch.device("cuda" if self.uses_gpu else "cpu")
        half = self.uses_gpu and settings.precision == "auto"
        self._network = for_inference(network, half).to(self._device)
        self.input_format = network.input_format
        self.disparity_range = self.input_format.round_up(settings.disparity_range)
        where = torch.cuda.get_device_name() if self.uses_gpu else "the CPU"
        self.description = f"PyTorch {torch.__version__}, {'FP16' if half else 'FP32'} on {where}"
        self._threads, self._buffers = settings.threads or cpu_quota(), self.new_buffers(0, 0)

    def prepare(self, height: int, width: int) -> tuple[np.ndarray, np.ndarray]:
        if self._buffers[0].shape[:2] != (height, width):
            self._buffers = self.new_buffers(height, width)
            self._infer = Replayed(self._network) if self.uses_gpu else self._network
        return self._buffers

    @torch.inference_mode()
    def run(self) -> tuple[np.ndarray, np.ndarray]:
        left, right = (torch.from_numpy(buffer[None]).to(self._device) for buffer in self._buffers)
        callers_threads = torch.get_num_threads()
        torch.set_num_threads(self._threads or callers_threads)
        try:
            # By default, cuDNN rounds FP32 convolutions to 10 bits.
            with torch.backends.cudnn.flags(enabled=True, allow_tf32=False):
                disparity, confidence = self._infer(left, right, self.disparity_range)
        except torch.cuda.OutOfMemoryError as error:
            raise BackendError("The GPU ran out of memory; lower `disparity_range`, or shrink the images.") from error
        finally:
            torch.set_num_threads(callers_threads)
        return disparity[0].cpu().numpy(), confidence[0].cpu().numpy()


class TorchBackend(NetworkBackend):
    def __init__(self, model: Model, settings: MatcherSettings) -> None:
        super().__init__(load_checkpoint(model.weights, settings.forced_align_corners).network, settings)
