import torch
import torch.nn.functional as F

from gwcnet_ros.network.readout import CornerUpsampler, Refiner


def test_upsampler_without_learnt_weights_is_bilinear():
    upsampler = CornerUpsampler(3, 4).eval().requires_grad_(False)
    upsampler.across.weight.zero_()
    upsampler.down.weight.zero_()
    cells = torch.rand(2, 1, 5, 7)
    corners, _ = upsampler(cells, torch.rand(2, 4, 5, 7), torch.rand(2, 3, 5, 7))
    torch.testing.assert_close(upsampler.spread(corners), F.interpolate(cells, scale_factor=4.0, mode="bilinear")[:, 0])


def test_refiner_reads_the_stronger_of_two_peaks_and_not_their_mean():
    refiner = Refiner(3, 4).eval().requires_grad_(False)
    refiner.offset.weight.zero_()
    refiner.offset.bias.zero_()
    refiner.choice.weight.zero_()
    chance = torch.full((4, 16), 1e-9)
    chance[..., 3], chance[..., 4], chance[..., 12] = 0.45, 0.15, 0.4
    level, _ = refiner(chance.log(), chance, torch.zeros(4), torch.zeros(1, 3, 2, 2))
    torch.testing.assert_close(level, torch.full((1, 1, 2, 2), 3.25))
