from types import SimpleNamespace

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from rigs import header

from gwcnet_ros.streams.synchroniser import Synchroniser


def pairs(synchroniser, arrivals):
    """Feeds (side, seconds, label) and returns the labels of each pair."""
    found = (
        synchroniser.add(side, SimpleNamespace(header=header(seconds), label=label, data=repr(label).encode()))
        for side, seconds, label in arrivals
    )
    return [(left.label, right.label) for left, right in filter(None, found)]


def frames(count, skew=0.0, start=100.0, lap=0):
    return [
        (side, start + i / 10 + late, (lap, i)) for i in range(count) for side, late in (("left", 0), ("right", skew))
    ]


def test_exact_pairing_refuses_skew_and_measures_it():
    synchroniser = Synchroniser(False, 0, 5)
    assert pairs(synchroniser, frames(5, skew=0.003)) == []
    assert synchroniser.closest_miss_seconds == pytest.approx(0.003)


@example({2, 3, 4}, 0.004, 0)
@given(st.sets(st.integers(2, 39), max_size=4), st.floats(-0.004, 0.004), st.sampled_from([0, 0.01, 5.0]))
def test_a_dropped_frame_is_never_replaced_by_its_neighbour(dropped, skew, tolerance):
    arrivals = [arrival for index, arrival in enumerate(frames(20, skew)) if index not in dropped]
    whole = [(0, i) for i in range(20) if not {2 * i, 2 * i + 1} & dropped]
    assert pairs(Synchroniser(True, tolerance, 5), arrivals) == [(label, label) for label in whole]


def test_a_large_skew_is_paired_once_the_period_is_known():
    assert pairs(Synchroniser(True, 0, 5), frames(10, skew=0.04)) == [((0, i), (0, i)) for i in range(3, 10)]


def test_one_camera_may_run_ahead_by_the_queue_size():
    assert len(pairs(Synchroniser(False, 0, 5), sorted(frames(5)))) == 5


# Without its first left image, the first lap would look like a right camera that runs ahead.
@given(st.integers(1, 4), st.sets(st.integers(1, 7), max_size=4), st.booleans())
def test_no_pair_mixes_the_laps_of_a_looping_bag(length, dropped, approximate):
    first = [arrival for index, arrival in enumerate(frames(length + 1)) if index not in dropped]
    found = pairs(Synchroniser(approximate, 0, 5), [*first, *frames(length + 1, lap=1)])
    assert all(left == right for left, right in found)
    assert found[-1] == ((1, length), (1, length))


@pytest.mark.parametrize("stamp", [0.0, 100.0])
@pytest.mark.parametrize("lost", [2, 5])
def test_stamps_that_stand_still_never_pair_two_frames_and_are_named(stamp, lost):
    synchroniser = Synchroniser(False, 0, 5)
    stuck = [(side, stamp, label) for index, (side, _, label) in enumerate(frames(6)) if index != lost]
    assert pairs(synchroniser, stuck) == [((0, 0), (0, 0))] * bool(stamp)
    assert "stamps of the left and right images stand still" in synchroniser.why_unpaired()
    assert len(pairs(synchroniser, frames(3, start=200))) == 3


def test_stamps_of_zero_pair_nothing_even_if_the_first_image_is_lost():
    assert pairs(Synchroniser(False, 0, 5), [(side, 0, label) for side, _, label in frames(4)[1:]]) == []
