import torch
from hypothesis import given
from hypothesis import strategies as st

from gwcnet_ros.network.volumes import concat_volume, groupwise_correlation, groupwise_volume


@given(st.integers(1, 6), st.integers(1, 6), st.sampled_from([1, 2, 6]))
def test_volumes_equal_their_definitions(width_blocks, level_blocks, groups):
    width, levels = 4 * width_blocks, 4 * level_blocks
    left, right = torch.randn(2, 2, 6, 3, width, generator=torch.Generator().manual_seed(width + levels))
    correlation, concatenation = torch.zeros(2, groups, levels, 3, width), torch.zeros(2, 12, levels, 3, width)
    for d in range(min(levels, width)):
        near, far = left[..., d:], right[..., : width - d]
        correlation[:, :, d, :, d:] = (near * far).unflatten(1, (groups, -1)).mean(2)
        concatenation[:, :, d, :, d:] = torch.cat([near, far], 1)
    torch.testing.assert_close(groupwise_volume(left, right, levels, groups), correlation)
    torch.testing.assert_close(concat_volume(left, right, levels), concatenation)


@given(st.integers(1, 40), st.integers(1, 40), st.sampled_from([2, 8, 16]))
def test_the_block_size_changes_nothing(width, levels, block):
    left, right = torch.randn(2, 1, 2, 3, width, 4, generator=torch.Generator().manual_seed(width + levels))
    padded = torch.nn.functional.pad(right, (0, 0, levels, 0))
    expected = torch.stack([(left * padded.narrow(3, levels - d, width)).sum(4) for d in range(levels)], 4)
    torch.testing.assert_close(groupwise_correlation(left, right, levels, block), expected)
