from dataclasses import replace

import numpy as np
import pytest
import seeded
import torch

from gwcnet_ros.network.checkpoints import load_checkpoint, save_checkpoint
from gwcnet_ros.network.paper import MEAN, STD
from gwcnet_ros.network.variants import build_variant
from gwcnet_ros.training.batches import Batch
from gwcnet_ros.training.losses import paper_loss

EXPECTED = np.load(seeded.PARITY / "expected.npz")
LEFT, RIGHT = (image.double() for image in seeded.normalised_images())


@pytest.fixture(scope="module", params=["g", "gc"])
def variant(request):
    network = build_variant(f"gwcnet-{request.param}").eval().requires_grad_(False)
    network.load_state_dict(seeded.weights(request.param))
    return request.param, network.double()


def as_pixels(normalised):
    return 255 * (normalised.permute(0, 2, 3, 1) * torch.tensor(STD) + torch.tensor(MEAN))


def test_heads_and_loss_match_the_authors_release(variant):
    name, network = variant
    heads = network.heads(LEFT, RIGHT, 64)
    np.testing.assert_allclose(torch.cat(heads), EXPECTED[f"{name}_heads"], atol=1e-3, rtol=0)
    truth = torch.full_like(heads[0], 9)
    assert paper_loss(heads, Batch(None, None, truth, None, None, 64)).item() == pytest.approx(
        EXPECTED[f"{name}_loss"], abs=1e-3
    )


def test_inference_normalises_and_gives_the_last_head(variant):
    name, network = variant
    disparity, confidence = network(as_pixels(LEFT), as_pixels(RIGHT), 64)
    np.testing.assert_allclose(disparity[0], EXPECTED[f"{name}_heads"][3], atol=1e-3, rtol=0)
    assert 0 <= confidence.min() < confidence.max() <= 1


def test_aligned_corners_match_the_authors_release(variant, monkeypatch):
    name, network = variant
    monkeypatch.setattr(network, "config", replace(network.config, align_corners=True, trained_range=64))
    np.testing.assert_allclose(network.heads(LEFT, RIGHT, 64)[3][0], EXPECTED[f"{name}_aligned"], atol=1e-3, rtol=0)


@pytest.mark.parametrize("disparity_range", [64, 192, 384])
def test_aligned_corners_keep_the_trained_spacing_at_any_range(disparity_range):
    network = build_variant("gwcnet-g")
    network.config = replace(network.config, align_corners=True)
    scores = torch.zeros(1, 1, disparity_range // 4, 2, 2)
    scores[:, :, 10] = 16
    chance, levels = network._distribution(scores)
    assert (chance * levels).sum(1).mean().item() == pytest.approx(10 * 191 / 47, abs=0.2)


def test_parameter_counts_are_the_papers(variant):
    name, network = variant
    assert sum(parameter.numel() for parameter in network.parameters()) == {"g": 6_518_560, "gc": 6_909_728}[name]


@pytest.mark.parametrize(
    ("name", "options", "volume_channels", "heads"),
    [
        ("gwcnet-cat", {}, 64, 4),
        ("gwcnet-gc-base", {}, 64, 1),
        ("gwcnet-cat-base", {"concat_channels": 4, "volume_width": 4}, 8, 1),
        ("gwcnet-g-base", {"groups": 1}, 1, 1),
        ("gwcnet-g", {"groups": 160, "volume_width": 8, "hourglasses": 1}, 160, 2),
    ],
)
def test_every_variant_trains_all_its_weights_and_reopens(tmp_path, name, options, volume_channels, heads):
    network, left, right = build_variant(name, options), as_pixels(LEFT), as_pixels(RIGHT)
    outputs = network.training_outputs(left, right, 32)
    torch.stack(outputs).mean().backward()
    assert network.dres0[0][0].weight.shape[:2] == (options.get("volume_width", 32), volume_channels)
    assert len(outputs) == heads
    assert all(parameter.grad.any() for parameter in network.parameters() if parameter.ndim > 1)
    save_checkpoint(tmp_path / "a.pt", network, [])
    reopened = load_checkpoint(tmp_path / "a.pt").network
    torch.testing.assert_close(reopened(left, right, 32)[0], network.eval().training_outputs(left, right, 32)[-1])
