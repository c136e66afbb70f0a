import logging
import os
import shutil
import signal
import subprocess
import sys
import time

import pytest
import torch
from on_disk import plain_folder
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from gwcnet_ros.errors import GwcNetError, InputError, Interrupted, SettingError
from gwcnet_ros.network.checkpoints import load_checkpoint
from gwcnet_ros.runtime.model import open_model
from gwcnet_ros.training.distributed import ProcessGroup
from gwcnet_ros.training.learner import Learner
from gwcnet_ros.training.recipe import load_recipe
from gwcnet_ros.training.run_folder import RunFolder
from gwcnet_ros.training.trainer import train

ALONE = ProcessGroup(torch.device("cpu"))
SMALL = ["crops=[{height: 64, width: 128, disparity_range: 32, batch: 2}]", "steps=6", "procedural_share=0"]
SMALL += ["save_every=2", "validate_every=3", "warmup_steps=2"]


@pytest.fixture
def data(tmp_path):
    return plain_folder(tmp_path / "data", range(5, 15), size=(64, 160))


def run(data, out, *overrides, resume=False):
    return train(load_recipe("finetune", [*SMALL, f"data={data}", *overrides]), out, ALONE, resume, workers=0)


def assert_same_weights(*paths):
    ends = [load_checkpoint(path) for path in paths]
    torch.testing.assert_close(*(end.network.state_dict() for end in ends), rtol=0, atol=0)


def test_a_run_killed_and_resumed_ends_with_the_same_weights(data, tmp_path):
    def start(out, *flags):
        overrides = [*SMALL, "steps=60", "save_every=7", "validate_every=20", "procedural_share=0.3"]
        command = ["train", "finetune", "--data", data, "--out", out, "--no-export", *flags, "--set", *overrides]
        return subprocess.Popen(
            [sys.executable, "-m", "gwcnet_ros", *command], env=os.environ | {"OMP_NUM_THREADS": "1"}
        )

    with start(tmp_path / "whole", "--workers", "0") as whole:
        with start(tmp_path / "broken", "--workers", "0") as broken:
            while broken.poll() is None and not (tmp_path / "broken/last.pt").exists():
                time.sleep(0.01)
            broken.kill()
        assert load_checkpoint(tmp_path / "broken/last.pt").run["step"] < 60
        assert start(tmp_path / "broken", "--resume", "--workers", "1").wait() == 0
    assert whole.returncode == 0
    for name in ("last.pt", "best.pt"):
        assert_same_weights(tmp_path / "whole" / name, tmp_path / "broken" / name)


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_saves_the_step_that_it_interrupts(data, tmp_path, monkeypatch, number):
    learn = Learner.learn
    monkeypatch.setattr(Learner, "learn", lambda *arguments: signal.raise_signal(number) or learn(*arguments))
    with pytest.raises(Interrupted, match=r"saved at step 1\. .*--resume"):
        run(data, tmp_path / "run")
    assert load_checkpoint(tmp_path / "run/last.pt").run["step"] == 1


@pytest.mark.parametrize("name", ["right/007.png", "disparity/014.pfm"], ids=["training", "validation"])
def test_a_damaged_file_is_named_and_costs_nothing(data, tmp_path, name):
    fresh = ["start_from=", "network=gwcnet-rt"]
    run(data, tmp_path / "whole", *fresh)
    content = (data / name).read_bytes()
    (data / name).write_bytes(content[:200])
    with pytest.raises(InputError, match=f"{name} is .* The run is saved at step"):
        run(data, tmp_path / "run", *fresh)
    (data / name).write_bytes(content)
    run(shutil.move(data, tmp_path / "moved"), tmp_path / "run", *fresh, resume=True)
    for checkpoint in ("last.pt", "best.pt"):
        assert_same_weights(tmp_path / "whole" / checkpoint, tmp_path / "run" / checkpoint)


def test_a_missing_file_is_named_before_anything_is_written(data, tmp_path):
    (data / "right/012.png").unlink()
    with pytest.raises(InputError, match=r"right/012\.\* is missing"):
        run(data, tmp_path / "run")
    assert not (tmp_path / "run").exists()


def test_a_run_leaves_its_recipe_history_curves_and_best_weights(data, tmp_path, caplog):
    with caplog.at_level(logging.INFO, "gwcnet_ros"):
        folder = run(data, tmp_path / "run").folder
    assert load_recipe(str(folder.recipe), []) == load_recipe("finetune", [*SMALL, f"data={data}"])
    *earlier, stage = load_checkpoint(folder.last).history
    assert earlier == load_checkpoint(open_model("gwcnet-rt").weights).history
    assert (stage["step"], stage["data"]) == (6, [{"dataset": "Own data", "pairs": 9, "repeat": 1}])
    assert str(tmp_path).encode() not in folder.best.read_bytes()

    board = EventAccumulator(str(folder.curves)).Reload()
    errors = {event.step: event.value for event in board.Scalars("validation dense/D1")}
    assert list(errors) == [0, 3, 6]
    assert load_checkpoint(folder.best).history[-1]["step"] == min((3, 6), key=errors.get)
    assert f"loss {board.Scalars('train/loss')[-1].value:.3f}" in caplog.text
    assert [(image.height, image.width) for image in board.Images("view, disparity and error")] == [(192, 160)] * 3


def test_a_run_is_never_overwritten_or_resumed_as_another(data, tmp_path):
    out = tmp_path / "run"
    with RunFolder(out).locked(), pytest.raises(SettingError, match="Another run is using"):
        run(data, out)
    before = run(data, out, "steps=1", resume=True).folder.last.read_bytes()
    with pytest.raises(SettingError, match="--resume"):
        run(data, out, "steps=1")
    with pytest.raises(SettingError, match="another `seed`"):
        run(data, out, "steps=1", "seed=9", resume=True)
    with pytest.raises(SettingError, match="other pairs"):
        run(plain_folder(data, [30]), out, "steps=1", resume=True)
    assert (out / "last.pt").read_bytes() == before


def test_a_run_that_learns_nothing_stops_and_says_why(tmp_path):
    data = plain_folder(tmp_path / "data", [5], size=(64, 160), label=-5)
    with pytest.raises(GwcNetError, match="100 steps in a row had no labels"):
        run(data, tmp_path / "run", "steps=500", "save_every=500")
    assert_same_weights(tmp_path / "run/last.pt", open_model("gwcnet-rt").weights)


@pytest.mark.parametrize(
    ("overrides", "cause"),
    [
        (["crops.height=100"], "multiples of 32"),
        (["accumulate=3"], "batch of 2 cannot be split"),
        (["network=psmnet"], "Unknown network"),
        (["network=gwcnet-g"], "is not this recipe's gwcnet-g"),
        (["start_from=", "network=gwcnet-g", "network_options.groups=7"], "must divide the 320"),
        (["start_from=", "network=gwcnet-rt", "network_options.volume_widths=[8]"], "`volume_widths` must be"),
    ],
)
def test_what_cannot_be_trained_is_refused(data, tmp_path, overrides, cause):
    with pytest.raises(SettingError, match=cause):
        run(data, tmp_path / "run", *overrides)
