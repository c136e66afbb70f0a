import numpy as np
import pytest
from rigs import LEFT, RIGHT, known_matcher, plane, texture

from gwcnet_ros import DepthSettings, FaultKind, GwcNetError, StereoPipeline, StereoRig

RIG, SURFACE = StereoRig.from_cameras(LEFT, RIGHT), texture(480, 1000)


def panned(step):
    return SURFACE[:, 4 * step :][:, :640], SURFACE[:, 4 * step + 25 :][:, :640]


def kinds(pairs, stamps=None, **settings):
    pipeline = StereoPipeline(known_matcher(), DepthSettings(**settings))
    frames = [pipeline(*pair, RIG, stamps and stamps[number]) for number, pair in enumerate(pairs)]
    return [frame.faults[0].kind if frame.faults else None for frame in frames]


def test_one_image_twice_is_refused_although_the_bare_matcher_reads_zero(matcher):
    left, _ = plane()
    frame = StereoPipeline(matcher)(left, left.copy(), RIG)
    assert np.median(frame.match.disparity) < 0.1
    with pytest.raises(GwcNetError, match="the same image"):
        _ = frame.clearing


@pytest.mark.parametrize("side", [0, 1])
@pytest.mark.parametrize("simulated", [False, True])
def test_a_frozen_camera_is_refused_from_its_first_repeat_until_it_moves(side, simulated):
    pairs = [list(panned(step)) for step in (0, 1, 2, 3, 3, 4)]
    for pair in pairs[2:5]:
        pair[side] = pairs[1][side]
    assert kinds(pairs, use_sim_time=simulated) == [None, None, *[FaultKind.FROZEN] * 3, None]


def test_a_caller_may_reuse_its_buffers():
    pipeline, buffers = StereoPipeline(known_matcher()), np.zeros((2, 480, 640), np.uint8)
    for step in range(3):
        buffers[0], buffers[1] = panned(step)[0], panned(0)[1]
        assert bool(pipeline(*buffers, RIG).withholds("depth")) == (step > 0)


def test_a_live_pair_that_freezes_is_refused_within_a_second_unless_it_is_simulated():
    pairs, stamps = [panned(step) for step in [*range(12), *[11] * 8, 12]], [step / 10 for step in range(21)]
    assert kinds(pairs, stamps) == [None] * 16 + [FaultKind.FROZEN] * 4 + [None]
    assert not any(kinds(pairs, stamps, use_sim_time=True))
    assert not any(kinds(pairs))


def test_a_player_of_still_pairs_is_no_frozen_camera():
    assert not any(kinds([panned(step // 3) for step in range(36)], [step / 2 for step in range(36)]))


def test_in_a_simulator_something_may_move_where_one_camera_alone_sees_it():
    pairs = [[view.copy() for view in panned(0)] for _ in range(4)]
    for step, (left, _) in enumerate(pairs):
        left[:, : 10 * step] = 7
    assert not any(kinds(pairs, use_sim_time=True))
