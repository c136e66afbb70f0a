"""Runs on the emulated board: on_arm.py FOLDER MODEL... It reads pair.npy there, and writes what it found."""

import json
import platform
import sys
from pathlib import Path

import numpy as np

from gwcnet_ros import Camera, StereoMatcher, StereoPipeline, StereoRig
from gwcnet_ros.runtime.model import open_model
from gwcnet_ros.runtime.selftest import self_test

folder, report = Path(sys.argv[1]), {"machine": platform.machine()}
left, right = np.load(folder / "pair.npy")
height, width = left.shape
camera = Camera(width, height, 200, 200, width / 2, height / 2)
for index, model in enumerate(sys.argv[2:]):
    matcher = StereoMatcher(model, disparity_range=32, threads=1)
    self_test(matcher.backend, height, width, open_model(model).self_test)
    frame = StereoPipeline(matcher)(left, right, StereoRig.from_cameras(camera, camera, 0.1))
    np.save(folder / f"{index}.npy", frame.match.disparity)
    report[model] = {"kernels": matcher.backend.kernels()}
    if not frame.withholds("obstacles"):
        report[model] |= {"floor": frame.floor and frame.floor.height, "nearest": float(frame.obstacles[:, 2].min())}
print(json.dumps(report))
