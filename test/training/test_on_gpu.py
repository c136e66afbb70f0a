"""Training and the torch back end, where there is a GPU."""

import numpy as np
import pytest
import torch

from gwcnet_ros import StereoMatcher
from gwcnet_ros.evaluation.sample import sample_pair
from gwcnet_ros.network.checkpoints import load_checkpoint
from gwcnet_ros.runtime.model import open_model
from gwcnet_ros.training.batches import Steps
from gwcnet_ros.training.distributed import ProcessGroup
from gwcnet_ros.training.learner import Learner
from gwcnet_ros.training.muon import Muon
from gwcnet_ros.training.recipe import Crop, Recipe

pytestmark = pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU and torch's CUDA build")


@pytest.mark.parametrize("precision", ["fp32", "fp16", "bf16"])
def test_replayed_steps_follow_the_cpus(precision):
    crops = (Crop(64, 128, 32, 4), Crop(96, 160, 64, 4))

    def losses(device, precision):
        recipe = Recipe(procedural_share=1, crops=crops, precision=precision, accumulate=2)
        network = load_checkpoint(open_model("gwcnet-rt").weights).network.train()
        learner, steps = Learner(network, recipe, ProcessGroup(torch.device(device))), Steps(recipe, [], 1)
        return np.array([learner.learn(steps[step].parts, 1e-5) for step in range(16)])

    expected, found = losses("cpu", "fp32"), losses("cuda", precision)
    taken = ~np.isnan(found)  # fp16 skips steps while it finds its scale
    assert taken.sum() >= 8
    np.testing.assert_allclose(found[taken], expected[taken], rtol=0.1 if precision == "bf16" else 0.03)


def test_fp16_agrees_with_fp32():
    half, full = StereoMatcher(backend="torch"), StereoMatcher(backend="torch", precision="fp32")
    assert "FP16" in half.backend.description
    left, right = sample_pair()[:2]
    # The first call is plain, the second is recorded, and the third is replayed.
    for views in ((left, right), (left[::-1], right[::-1]), (left // 2, right // 2)):
        expected = StereoMatcher(backend="torch", precision="fp32")(*views).disparity
        assert np.abs(full(*views).disparity - expected).mean() < 0.001
        assert np.abs(half(*views).disparity - expected).mean() < 0.25
    for level in (0, 255):
        result = half(*np.full((2, 480, 640), level, np.uint8))
        assert (result.failed_pixels, result.valid.sum()) == (0, 0)


def test_replayed_muon_follows_the_cpus_as_the_rate_changes():
    def trained(device):
        torch.manual_seed(0)
        kernels = [torch.nn.Parameter(torch.randn(shape).to(device)) for shape in ((8, 16, 3, 3), (32, 8, 1, 1))]
        optimiser = Muon(kernels, 0.0, weight_decay=0.5)
        for rate in (0.1, 0.3, 0.0, 0.2, 0.05):
            for kernel in kernels:
                kernel.grad = torch.zeros_like(kernel) if kernel.grad is None else kernel.grad
                kernel.grad.copy_(torch.randn(kernel.shape))
            optimiser.param_groups[0]["lr"] = rate
            optimiser.step()
        return [kernel.detach().cpu() for kernel in kernels]

    torch.testing.assert_close(trained("cuda"), trained("cpu"), atol=1e-3, rtol=0)
