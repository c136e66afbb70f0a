import itertools
import logging
from collections import Counter

import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st
from on_disk import kitti2015, plain_folder, write_pair
from rigs import plane

from gwcnet_ros.training.batches import REUSE_ROUNDS, Steps
from gwcnet_ros.training.corpus import gather_corpus
from gwcnet_ros.training.cropping import cut_sample, seen_by_right
from gwcnet_ros.training.recipe import Crop, load_recipe

SHIFTS = range(2, 22)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return plain_folder(tmp_path_factory.mktemp("planes"), SHIFTS, size=(48, 128))


def recipe(*overrides):
    crops = "crops=[{height: 32, width: 96, disparity_range: 32, batch: 4}]"
    return load_recipe("finetune", [crops, "augment=false", "procedural_share=0", *overrides])


def shifts_at(steps, step):
    """Which plane each sample shows; None for a procedural scene, whose labels have no gaps."""
    labels = torch.cat([part.disparity for part in steps[step].parts])
    return [round(each.nanmedian().item()) if each.isnan().any() else None for each in labels]


def test_the_last_tenth_is_held_out_unless_validation_is_given(folder, tmp_path):
    corpus = gather_corpus(recipe(f"data={folder}"))
    assert (len(corpus.training), [pair.name for pair in corpus.validation[0].pairs]) == (18, ["020", "021"])
    corpus = gather_corpus(recipe(f"data={folder}", f"validation={kitti2015(tmp_path)}"))
    assert (len(corpus.training), [each.benchmark.name for each in corpus.validation]) == (20, ["KITTI 2015"])


def test_validation_pairs_are_never_trained_on(folder, tmp_path):
    (tmp_path / "few.txt").write_text("left/005.png right/005.png disparity/005.pfm")
    corpus = gather_corpus(recipe(f"data={folder}", f"validation={{path: {tmp_path}/few.txt, list_root: {folder}}}"))
    assert {int(pair.name) for pair in corpus.training} == set(SHIFTS) - {5}


def test_the_papers_recipe_keeps_its_split_and_warns_of_other_counts(tmp_path, caplog):
    with caplog.at_level(logging.WARNING):
        corpus = gather_corpus(load_recipe("kitti2015", [f"data={kitti2015(tmp_path, [0, 1, 2])}", "start_from=a"]))
    assert [pair.name for pair in corpus.training] == ["000000_10", "000002_10"]
    assert "2 training pairs where the recipe expects 180" in caplog.text
    assert "1 validation pairs where the recipe expects 20" in caplog.text


def test_a_part_of_scene_flow_keeps_its_test_pairs_for_validation(tmp_path):
    for part, frame in itertools.product(("TRAIN", "TEST"), range(5)):
        views = (f"frames_finalpass/{part}/{side}/{frame}.png" for side in ("left", "right"))
        write_pair(tmp_path, *views, f"disparity/{part}/left/{frame}.pfm", size=(32, 64))
    corpus = gather_corpus(recipe(f"data={tmp_path}", "max_validation_pairs=3"))
    assert [pair.name for pair in corpus.training] == [f"TRAIN/{frame}" for frame in range(5)]
    assert [pair.name for pair in corpus.validation[0].pairs] == ["TEST/0", "TEST/2", "TEST/4"]


def test_an_epoch_shows_each_pair_once_whoever_draws_it(folder):
    chosen = recipe(f"data={folder}", "holdout=none", "accumulate=2")
    pairs = gather_corpus(chosen).training
    alone, halves = Steps(chosen, pairs, 3), [Steps(chosen, pairs, 3, rank, 2) for rank in range(2)]
    epochs = [[shift for step in steps for shift in shifts_at(alone, step)] for steps in (range(5), range(5, 10))]
    assert sorted(epochs[0]) == sorted(epochs[1]) == list(SHIFTS)
    assert epochs[0] != epochs[1]
    assert [shifts_at(half, 6) for half in halves] == [epochs[1][4:8:2], epochs[1][5:8:2]]
    assert [tuple(part.left.shape) for part in alone[0].parts] == [(2, 32, 96, 3)] * 2


def test_sets_and_scenes_mix_in_their_shares(tmp_path):
    once, thrice = (plain_folder(tmp_path / str(shift), [shift], size=(48, 128)) for shift in (7, 9))
    chosen = recipe(f"data=[{once}, {{path: {thrice}, repeat: 3}}]", "procedural_share=0.5")
    steps = Steps(chosen, gather_corpus(chosen).training, 1)
    assert Counter(shift for step in range(4) for shift in shifts_at(steps, step)) == {None: 8, 7: 2, 9: 6}


def test_a_reused_scene_is_the_same_with_or_without_the_cache():
    chosen = recipe("procedural_share=1", "scene_reuse=2")
    steps = Steps(chosen, [], 1)
    first, second, third = (steps[2 + window * REUSE_ROUNDS].parts[0].left for window in range(3))
    assert list(map(torch.equal, first, second)) == [True, False, True, False]
    assert list(map(torch.equal, second, third)) == [False, True, False, True]
    assert torch.equal(Steps(chosen, [], 1)[2 + REUSE_ROUNDS].parts[0].left, second)


@given(seed=st.integers(0, 999), shift=st.integers(4, 30), height=st.sampled_from([32, 128]), augment=st.booleans())
def test_a_crop_keeps_its_labels_true(seed, shift, height, augment):
    left, right = plane(shift, 256, 64)
    truth = np.full((64, 256), shift, np.float32)
    sample = cut_sample(np.random.default_rng(seed), left, right, truth, Crop(height, 128), augment)
    assert sample.left.shape == sample.disparity.shape == (height, 128)
    assert np.isnan(sample.disparity[110:]).all()
    likeness = [
        np.corrcoef(sample.left[:32, 64:].ravel(), sample.right[:32, 64 - d : 128 - d].ravel()) for d in range(60)
    ]
    assert np.argmax([each[0, 1] for each in likeness]) == pytest.approx(sample.disparity[0, 0], abs=0.6)


def test_visibility_follows_from_the_labels():
    truth = np.full((1, 60), 5.0)
    truth[0, 30:40], truth[0, 50] = 15, np.nan
    assert np.flatnonzero(~seen_by_right(truth)).tolist() == [*range(5), *range(22, 30), 50]
