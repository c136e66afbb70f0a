import copy

import pytest
import torch

from gwcnet_ros.errors import SettingError
from gwcnet_ros.network.checkpoints import load_checkpoint
from gwcnet_ros.training.batches import SceneBatches
from gwcnet_ros.training.recipe import load_recipe, shipped_recipes
from gwcnet_ros.training.trainer import Trainer


def recipe(*overrides):
    small = "crops=[{height: 64, width: 128, disparity_range: 32, batch: 2}]"
    return load_recipe("gwcnet-rt", [small, "steps=6", "save_every=2", "warmup_steps=2", *overrides])


@pytest.fixture(scope="module")
def batch():
    return SceneBatches(recipe(), channels=1)[0]


def test_an_interrupted_run_resumes_to_the_same_weights(tmp_path, monkeypatch):
    whole = Trainer(recipe(), tmp_path / "whole")
    whole.run(workers=0)

    broken = Trainer(recipe(), tmp_path / "broken")
    learn = broken.learn

    def learn_until_killed(batch):
        if broken.step == 3:
            raise KeyboardInterrupt
        return learn(batch)

    monkeypatch.setattr(broken, "learn", learn_until_killed)
    with pytest.raises(KeyboardInterrupt):
        broken.run(workers=0)
    resumed = Trainer(recipe(), tmp_path / "broken", resume=True)
    assert resumed.step == 2
    resumed.run(workers=0)

    ends = [load_checkpoint(trainer.checkpoint) for trainer in (whole, resumed)]
    torch.testing.assert_close(*(end.network.state_dict() for end in ends), rtol=0, atol=0)
    assert ends[0].history == ends[1].history


@pytest.mark.parametrize(("network", "channels"), [("gwcnet-rt", 1), ("gwcnet-g", 3)])
def test_steps_lower_the_loss(tmp_path, batch, network, channels):
    trainer = Trainer(recipe(f"network={network}", "steps=100", "learning_rate=0.002"), tmp_path)
    batch = batch._replace(left=batch.left.repeat(1, 1, 1, channels), right=batch.right.repeat(1, 1, 1, channels))
    losses = [trainer.learn(batch) for _ in range(20 if channels == 1 else 6)]
    assert losses[-1] < 0.75 * losses[0]


def test_a_step_without_a_finite_gradient_changes_nothing(tmp_path, batch):
    trainer = Trainer(recipe(), tmp_path)
    before = copy.deepcopy(trainer.network.state_dict())
    trainer.network.describe.weight.register_hook(lambda gradient: gradient * float("nan"))
    trainer.learn(batch)
    torch.testing.assert_close(trainer.network.state_dict(), before, rtol=0, atol=0)


def test_a_run_is_not_overwritten_or_resumed_under_another_recipe(tmp_path):
    Trainer(recipe(), tmp_path).save()
    with pytest.raises(SettingError, match="--resume"):
        Trainer(recipe(), tmp_path)
    with pytest.raises(SettingError, match="another recipe"):
        Trainer(recipe("seed=9"), tmp_path, resume=True)
    assert load_recipe(str(tmp_path / "recipe.yaml"), []) == recipe()


def test_a_stage_starts_from_the_shipped_weights_and_extends_their_history(tmp_path):
    from gwcnet_ros.runtime.model import open_model

    shipped, trainer = (
        load_checkpoint(open_model("gwcnet-rt").weights),
        Trainer(recipe("start_from=gwcnet-rt"), tmp_path),
    )
    trainer.save()
    saved = load_checkpoint(trainer.checkpoint)
    torch.testing.assert_close(
        saved.network.state_dict(), shipped.network.state_dict(), rtol=0, atol=0, check_stride=False
    )
    assert saved.history[:-1] == shipped.history


@pytest.mark.parametrize("name", shipped_recipes())
def test_shipped_recipes_warm_up_and_decay(name):
    shipped = load_recipe(name, [])
    rates = [shipped.rate_at(step) for step in range(shipped.steps)]
    assert max(rates) == shipped.learning_rate
    assert 0 < max(rates[0], rates[-1]) <= shipped.learning_rate / 50


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("step=5", "Try: steps"),
        ("steps=-1", "`steps` must be a whole number from 1 up"),
        ("version=2", "`version`"),
        ("crops=5", "`crops` must be a list"),
        ("crops=[{height: 100}]", "multiples of 32"),
        ("network=psmnet", "Unknown network"),
        ("seed=[", "not valid YAML"),
    ],
)
def test_bad_recipes_name_the_cause(tmp_path, override, cause):
    with pytest.raises(SettingError, match=cause):
        Trainer(recipe(override), tmp_path)


def test_a_rate_that_yaml_reads_as_text_is_still_a_number():
    assert recipe("learning_rate=1e-3").learning_rate == 0.001
