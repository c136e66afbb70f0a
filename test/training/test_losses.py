import pytest
import torch

from gwcnet_ros.training.batches import Batch
from gwcnet_ros.training.losses import paper_loss, realtime_loss


def labels(truth, seen=True, emphasis=0):
    return Batch(
        torch.full((*truth.shape, 1), 128),
        None,
        truth,
        torch.full(truth.shape, seen),
        torch.full(truth.shape, emphasis),
        32,
    )


def outputs(disparity, trust):
    logits = torch.full((1, 2, 2, 8), -30.0)
    logits[..., int(disparity) // 4] = 0
    return [
        torch.full((1, 8, 8), disparity),
        torch.full((1, 8, 8), trust),
        logits,
        torch.full((1, 2, 2), disparity / 4),
    ]


def test_paper_loss_weighs_heads_and_ignores_pixels_outside_the_range():
    truth = torch.tensor([[[0.0, 10, 10, 32]]])
    heads = [truth + error for error in (0.5, 2, 0, 4)]
    assert paper_loss(heads, labels(truth)).item() == pytest.approx(4.3125)


def test_a_batch_without_labels_costs_nothing():
    truth = torch.full((1, 8, 8), -1.0)
    assert paper_loss([truth + 5] * 4, labels(truth)).item() == 0
    assert realtime_loss(outputs(8.0, -30.0), labels(truth)).item() == pytest.approx(0, abs=1e-6)


def test_realtime_loss_rewards_confidence_only_where_right_and_seen():
    truth = torch.full((1, 8, 8), 8.0)
    assert realtime_loss(outputs(8.0, 30.0), labels(truth)).item() == pytest.approx(0, abs=1e-6)
    assert realtime_loss(outputs(8.0, -30.0), labels(truth, seen=False)).item() == pytest.approx(0, abs=1e-6)
    assert realtime_loss(outputs(16.0, 30.0), labels(truth)) > realtime_loss(outputs(16.0, -30.0), labels(truth)) > 1


def cost_of_trust(estimate, batch):
    return (realtime_loss(outputs(estimate, 5.0), batch) - realtime_loss(outputs(estimate, -30.0), batch)).item()


def test_trusting_an_invented_obstacle_or_a_missed_one_costs_more_than_a_small_error():
    wall = labels(torch.full((1, 8, 8), 20.0))
    assert cost_of_trust(28.0, wall) > 5 * cost_of_trust(22.5, wall)
    assert cost_of_trust(8.0, wall) > 2 * cost_of_trust(17.5, wall)
    assert cost_of_trust(8.0, labels(wall.disparity, emphasis=255)) > 5 * cost_of_trust(8.0, wall)
