import numpy as np
import pytest
from onnx_rules import check_rules, largest_half, largest_tensor, load, run_stepwise

from gwcnet_ros.evaluation.sample import sample_pair
from gwcnet_ros.runtime.model import open_model
from gwcnet_ros.stereo.images import with_channels

MODEL = open_model("gwcnet-rt")
STRIPES = np.tile(np.uint8([0, 0, 255, 255]), (64, 32))


def feed(left, right):
    return {"left": left[None, ..., None], "right": right[None, ..., None], "range": np.zeros(192, np.float32)}


@pytest.mark.parametrize("model", [MODEL, open_model("gwcnet-hd")], ids=["rt", "hd"])
def test_both_graphs_follow_tensorrts_rules_and_agree_on_a_real_pair(model):
    inputs, runs = feed(*(with_channels(view[160:320, :512], 1) for view in sample_pair()[:2])), {}
    for precision in ("fp32", "fp16"):
        runs[precision] = run_stepwise(load(model, precision), inputs)
        check_rules(load(model, precision), runs[precision])
    assert 0 < np.abs(runs["fp16"]["disparity"] - runs["fp32"]["disparity"]).mean() < 0.25
    assert largest_half(runs["fp16"]) < 65504 / 16


@pytest.mark.parametrize("image", [0 * STRIPES, 0 * STRIPES + 255, STRIPES], ids=["black", "white", "stripes"])
def test_fp16_stays_finite_with_room_to_spare_on_extreme_images(image):
    values = run_stepwise(load(MODEL, "fp16"), feed(image, image))
    assert np.isfinite([values["disparity"], values["confidence"]]).all()
    assert largest_half(values) < 65504 / 16


def test_no_tensor_reaches_2_to_the_31_at_the_size_limits():
    assert 3072 * 4096 * 1024 / 64 < largest_tensor(load(MODEL, "fp16"), MODEL.input_shapes(3072, 4096, 1024)) < 2**31
