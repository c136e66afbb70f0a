"""Two processes under torchrun, with gloo on loopback. This file is also the script that they run."""

import os
import socket
import subprocess
import sys
from pathlib import Path

import torch

from gwcnet_ros.errors import InputError
from gwcnet_ros.training.distributed import join_process_group
from gwcnet_ros.training.learner import Learner
from gwcnet_ros.training.recipe import load_recipe
from gwcnet_ros.training.trainer import train


def test_two_processes_see_different_samples_and_end_alike(tmp_path):
    from on_disk import plain_folder

    plain_folder(tmp_path / "data", range(2, 22), size=(64, 128))
    (plain_folder(tmp_path / "damaged", range(2, 10), size=(64, 128)) / "left/004.png").write_bytes(b"no image")
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    launcher = ["torch.distributed.run", "--nproc-per-node=2", "--master-addr=127.0.0.1", f"--master-port={port}"]
    environment = os.environ | {"GLOO_SOCKET_IFNAME": "lo", "CUDA_VISIBLE_DEVICES": ""}
    subprocess.run([sys.executable, "-m", *launcher, __file__, tmp_path], env=environment, check=True, timeout=200)

    first, second = (torch.load(tmp_path / f"rank{rank}.pt") for rank in range(2))
    assert len(first["shifts"]) == len(second["shifts"]) == 8
    assert len({*first["shifts"], *second["shifts"]}) == 16
    torch.testing.assert_close(first["weights"], second["weights"], rtol=0, atol=0)
    torch.testing.assert_close(first["weights"], torch.load(tmp_path / "run/last.pt")["weights"], rtol=0, atol=0)
    assert first["losses"] == second["losses"]
    assert len(set(first["losses"])) == 4
    assert first["fault"] == second["fault"]
    assert "left/004.png is damaged" in first["fault"]
    assert (tmp_path / "stopped/last.pt").exists()


def be_a_member(folder):
    shifts, losses, learn = [], [], Learner.learn

    def noting(learner, parts, rate):
        shifts.extend(round(labels.nanmedian().item()) for part in parts for labels in part.disparity)
        losses.append(learn(learner, parts, rate))
        return losses[-1]

    Learner.learn = noting
    overrides = ["crops=[{height: 64, width: 128, disparity_range: 32, batch: 4}]", "steps=4", "accumulate=2"]
    overrides += ["procedural_share=0", "augment=false", "start_from=", "network=gwcnet-rt"]
    with join_process_group() as group:
        trainer = train(load_recipe("finetune", [*overrides, f"data={folder}/data"]), folder / "run", group, workers=0)
        seen = {"shifts": list(shifts), "losses": list(losses), "weights": trainer.network.state_dict()}
        try:
            train(load_recipe("finetune", [*overrides, f"data={folder}/damaged"]), folder / "stopped", group, workers=0)
        except InputError as error:
            seen["fault"] = str(error)
        torch.save(seen, folder / f"rank{group.rank}.pt")


if __name__ == "__main__":
    be_a_member(Path(sys.argv[1]))
