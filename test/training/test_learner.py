import copy
import math

import pytest
import torch
from rigs import plane

from gwcnet_ros.network.variants import build_variant
from gwcnet_ros.training.batches import Batch, Steps
from gwcnet_ros.training.distributed import ProcessGroup
from gwcnet_ros.training.learner import Learner
from gwcnet_ros.training.muon import orthogonalise
from gwcnet_ros.training.recipe import load_recipe
from gwcnet_ros.training.samples import Sample

NARROW = {"feature_width": 4, "volume_width": 8, "groups": 10}
NETWORKS = {"gwcnet-rt": None, "gwcnet-gc": NARROW}


def start(name, *overrides, options=None):
    torch.manual_seed(0)
    network = build_variant(name, options or NETWORKS[name]).train()
    recipe = load_recipe("gwcnet-rt", ["crops=[{height: 64, width: 128, disparity_range: 32, batch: 2}]", *overrides])
    return network, Learner(network, recipe, ProcessGroup(torch.device("cpu")))


@pytest.fixture(scope="module")
def scenes():
    recipe = load_recipe("gwcnet-rt", ["crops=[{height: 64, width: 128, disparity_range: 32, batch: 2}]"])
    return Steps(recipe, [], 1)[0].parts[0]


def batch_for(network, batch, rows=slice(None)):
    views = (view[rows].repeat(1, 1, 1, network.input_format.channels) for view in batch[:2])
    return Batch(*views, batch.disparity[rows].clone(), batch.seen[rows], batch.emphasis[rows], batch.disparity_range)


@pytest.mark.parametrize(
    ("name", "precision"), [("gwcnet-rt", "fp32"), ("gwcnet-rt", "bf16"), ("gwcnet-rt", "fp16"), ("gwcnet-gc", "fp32")]
)
def test_steps_lower_the_loss(scenes, name, precision):
    network, learner = start(name, f"precision={precision}")
    types = set()
    last_convolution = [layer for layer in network.modules() if isinstance(layer, torch.nn.Conv3d)][-1]
    last_convolution.register_forward_hook(lambda layer, inputs, output: types.add(output.dtype))
    losses = [learner.learn([batch_for(network, scenes)], 0.004) for _ in range(24)]
    if precision == "fp16":  # it skips steps until it has found its scale
        losses = [loss for loss in losses if not math.isnan(loss)]
    assert not any(map(math.isnan, losses))
    assert losses[-1] < 0.8 * losses[0]
    assert types == {torch.float16 if precision == "fp16" else torch.float32}


@pytest.mark.parametrize("name", NETWORKS)
@pytest.mark.parametrize("fault", ["no labels", "gradient", "loss"])
def test_an_unusable_batch_changes_nothing(scenes, name, fault):
    network, learner = start(name)
    batch = batch_for(network, scenes)
    learner.learn([batch], 0.004)
    before = copy.deepcopy((network.state_dict(), learner.state()["optimisers"][0]["state"]))
    if fault == "no labels":
        batch.disparity[:] = math.nan
    elif fault == "gradient":
        next(network.parameters()).register_hook(lambda gradient: gradient * math.nan)
    else:
        batch = batch._replace(left=batch.left * math.nan)
    assert math.isnan(learner.learn([batch], 0.004))
    torch.testing.assert_close(
        (network.state_dict(), learner.state()["optimisers"][0]["state"]), before, rtol=0, atol=0
    )


def test_accumulated_parts_give_the_whole_batchs_gradient(scenes):
    gradients, losses = [], []
    for split in ([slice(0, 2)], [slice(0, 1), slice(1, 2)]):
        network, learner = start("gwcnet-gc", "optimiser=adam", "max_gradient_norm=0")
        for norm in network.modules():
            norm.momentum = 1.0
        network.training_outputs(*batch_for(network, scenes)[:2], 32)
        network.eval()  # batch norm's own statistics would differ between the parts
        uneven = batch_for(network, scenes)
        uneven.disparity[0, 8:] = math.nan
        losses.append(learner.learn([Batch(*(each[rows] for each in uneven[:-1]), 32) for rows in split], 0))
        gradients.append(network.classif3[2].weight.grad)
    assert losses[0] == pytest.approx(losses[1], rel=1e-4)
    torch.testing.assert_close(*gradients, rtol=1e-2, atol=1e-3)


@pytest.mark.slow
def test_gwcnet_gc_overfits_one_pair_under_the_papers_loss_and_optimiser():
    torch.manual_seed(0)
    network = build_variant("gwcnet-gc").train()
    learner = Learner(network, load_recipe("sceneflow", ["data=/unused"]), ProcessGroup(torch.device("cpu")))
    (left, right), (near_left, near_right) = plane(6, 96, 32), plane(20, 96, 32)
    left[16:], right[16:] = near_left[16:], near_right[16:]
    truth = torch.tensor([6.0, 20.0]).repeat_interleave(16)[:, None].repeat(1, 96).numpy()
    batch = Batch.of([Sample(left, right, truth, truth > 0, 0 * left)], 3, 32)

    def error():
        with torch.no_grad():
            return (network.eval()(batch.left, batch.right, 32)[0] - batch.disparity).abs().mean().item()

    assert error() > 5
    network.train()
    for _ in range(90):
        learner.learn([batch], 1e-3)
    assert error() < 1


def test_muon_orthogonalises_matrices_together_as_it_does_alone():
    torch.manual_seed(0)
    alone = [torch.randn(shape) for shape in ((8, 40), (30, 9), (12, 64))]
    together = [matrix.clone() for matrix in alone]
    orthogonalise(together)
    for matrix, other in zip(alone, together, strict=True):
        orthogonalise([matrix])
        torch.testing.assert_close(matrix, other, atol=1e-4, rtol=0)
        assert (torch.linalg.svdvals(matrix) - 1).abs().max() < 0.35
