import logging
import os
from types import SimpleNamespace

import pytest
import seeded
import torch

from gwcnet_ros.errors import ModelError
from gwcnet_ros.network.checkpoints import load_checkpoint, save_checkpoint
from gwcnet_ros.network.foreign import PROBE_SHIFTS, detect_align_corners
from gwcnet_ros.network.paper import PaperConfig
from gwcnet_ros.network.variants import build_variant

LAYOUTS = {
    "authors": lambda weights: {"epoch": 1, "model": {f"module.{key}": value for key, value in weights.items()}},
    "one GPU": lambda weights: {"model": weights},
    "state dict": lambda weights: weights,
    "OpenStereo": lambda weights: {
        "model_state": {
            ("Backbone." if key.startswith("feature") else "DispProcessor.") + key: value
            for key, value in weights.items()
        }
    },
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize(("variant", "volume_channels"), [("g", 40), ("gc", 64)])
def test_foreign_checkpoints_load_in_full(tmp_path, layout, variant, volume_channels):
    weights = seeded.weights(variant)
    torch.save(LAYOUTS[layout](weights), tmp_path / "a.ckpt")
    network = load_checkpoint(tmp_path / "a.ckpt", align_corners=True).network
    assert network.dres0[0][0].in_channels == volume_channels
    assert network.config.align_corners
    torch.testing.assert_close(dict(network.state_dict()), weights, rtol=0, atol=0)


@pytest.mark.parametrize("trained_with", [False, True])
def test_align_corners_is_told_from_the_shift_that_the_wrong_flag_causes(trained_with, caplog):
    real = build_variant("gwcnet-g")

    class Trained(SimpleNamespace):
        """Scores as if trained to perfection under one flag, and reads them out with the real head."""

        def __call__(self, left, right, disparity_range):
            shift = next(s for s in PROBE_SHIFTS if torch.equal(left[:, :, s:], right[:, :, :-s]))
            level = shift * 47 / 191 if trained_with else (shift - 1.5) / 4
            scores = -((torch.arange(48.0) - level) ** 2).view(1, 1, 48, 1, 1).expand(1, 1, 48, 9, 21)
            real.config = self.config
            chance, levels = real._distribution(scores)
            return (chance * levels).sum(1), None

    with caplog.at_level(logging.INFO, "gwcnet_ros"):
        assert detect_align_corners(Trained(config=PaperConfig())) == trained_with
    assert f"align_corners={str(trained_with).lower()}" in caplog.text


def test_our_checkpoints_keep_config_weights_and_history(tmp_path):
    network = build_variant("gwcnet-rt")
    save_checkpoint(tmp_path / "a.pt", network, [{"step": 3}])
    loaded = load_checkpoint(tmp_path / "a.pt")
    assert (loaded.network.config, loaded.history) == (network.config, [{"step": 3}])
    torch.testing.assert_close(loaded.network.state_dict(), network.state_dict(), rtol=0, atol=0)


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ({"model": {"fc.weight": torch.zeros(1)}}, "does not hold the weights of a GwcNet"),
        ([1, 2], "does not hold the weights of a GwcNet"),
        ({"format_version": 2}, "newer release"),
    ],
)
def test_other_files_are_refused(tmp_path, content, cause):
    torch.save(content, tmp_path / "a.pt")
    with pytest.raises(ModelError, match=cause):
        load_checkpoint(tmp_path / "a.pt")


def test_a_cut_file_and_a_missing_layer_are_refused(tmp_path, authors_checkpoint):
    (tmp_path / "cut.ckpt").write_bytes(authors_checkpoint.read_bytes()[:100_000])
    with pytest.raises(ModelError, match="damaged"):
        load_checkpoint(tmp_path / "cut.ckpt")
    weights = seeded.weights("g")
    del weights["classif3.2.weight"]
    torch.save(weights, tmp_path / "partial.ckpt")
    with pytest.raises(ModelError, match=r"classif3\.2\.weight"):
        load_checkpoint(tmp_path / "partial.ckpt")


def test_loading_runs_no_code(tmp_path):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(tmp_path / "ran"),)

    torch.save({"model": Trap()}, tmp_path / "a.pt")
    with pytest.raises(ModelError, match="unsafe"):
        load_checkpoint(tmp_path / "a.pt")
    assert not (tmp_path / "ran").exists()
