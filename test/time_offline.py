"""Times `infer`, `bag` and `eval` beside a bare loop: `make time-offline`.

A bare loop makes the matcher's calls, reads the same input and writes the same output, ready-made.
Neither side's time includes starting Python, and both include loading the model.
"""

import argparse
import contextlib
import io
import multiprocessing
import shutil
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from statistics import median

import cv2
import numpy as np
from in_bags import frames, write_bag
from on_disk import write
from rosbags.rosbag2 import Reader, StoragePlugin, Writer

from gwcnet_ros import StereoMatcher
from gwcnet_ros.cli.flags import image_size
from gwcnet_ros.cli.main import main
from gwcnet_ros.evaluation.sample import sample_pair
from gwcnet_ros.evaluation.sgbm import best_sgbm
from gwcnet_ros.evaluation.timing import pair_to_time
from gwcnet_ros.memory import keep_freed_memory
from gwcnet_ros.offline.bags.storage import TYPES
from gwcnet_ros.stereo.files import read_image
from gwcnet_ros.streams.decoding import decode_image

SIZES = [(320, 240), (640, 480), (848, 480), (1280, 720), (1920, 1080)]
PIXELS_PER_RUN = 20e6


def command(name, folder):
    inputs = {"infer": [folder / "left", folder / "right"], "bag": [folder / "bag"], "eval": [folder]}[name]
    out = [] if name == "eval" else ["--out", folder / "out"]
    with contextlib.redirect_stdout(io.StringIO()), contextlib.redirect_stderr(io.StringIO()) as log:
        assert main(list(map(str, [name, *inputs, *out]))) == 0, log.getvalue()


def pairs_in(folder):
    for left in sorted((folder / "left").iterdir()):
        yield (
            left.stem,
            [cv2.imread(str(folder / side / left.name), cv2.IMREAD_UNCHANGED) for side in ("left", "right")],
        )


def bare_infer(folder):
    matcher, picture = StereoMatcher(), cv2.imread(str(folder / "out/0_picture.png"))
    (folder / "bare").mkdir()
    for name, views in pairs_in(folder):
        matcher(*views).disparity.tofile(folder / f"bare/{name}.pfm")
        cv2.imwrite(str(folder / f"bare/{name}.png"), picture)


def bare_eval(folder):
    matcher = StereoMatcher()
    for name, views in pairs_in(folder):
        np.load(folder / f"disparity/{name}.npy"), matcher(*views), best_sgbm(*views)


def bare_bag(folder):
    matcher, views = StereoMatcher(), []
    with Reader(folder / "out") as reader, Reader(folder / "bag") as source:
        added = [each for each in reader.connections if each.topic.startswith("/stereo")]
        outputs = [(each.topic, next(reader.messages([each]))[2]) for each in added]
        with Writer(folder / "bare", version=8, storage_plugin=StoragePlugin.MCAP) as writer:
            to = {c.topic: writer.add_connection(c.topic, c.msgtype, typestore=TYPES) for c in reader.connections}
            for connection, stamp, content in source.messages():
                writer.write(to[connection.topic], stamp, content)
                if "image" in connection.topic:
                    views.append(decode_image(TYPES.deserialize_cdr(content, connection.msgtype)))
                if len(views) == 2:
                    matcher(*views)
                    views.clear()
                    for topic, output in outputs:
                        writer.write(to[topic], stamp, output)


def timed(work, *arguments):
    keep_freed_memory()  # for both sides
    start = time.perf_counter()
    work(*arguments)
    return time.perf_counter() - start


def seconds_of(work, *arguments):
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        return pool.submit(timed, work, *arguments).result()


def write_inputs(folder, pair, count):
    for side, view in zip(("left", "right"), pair[:2], strict=True):
        write(folder / side / "0.png", view)
    write(folder / "disparity/0.npy", np.full(pair.left.shape[:2], 20, np.float32))
    for path in list(folder.glob("*/0.*")):
        for number in range(1, count):
            shutil.copy(path, path.with_stem(str(number)))
    write_bag(folder / "bag", frames(pair[:2], count, pair.cameras))


def report(views, size, channels, names, repeats):
    count, cells = max(round(PIXELS_PER_RUN / (size[0] * size[1])), 10), []
    with tempfile.TemporaryDirectory() as scratch:
        folder = Path(scratch)
        write_inputs(folder, pair_to_time(*views, *size, channels), count)
        for name in names:
            times = []
            for _ in range(repeats):
                times.append((seconds_of(command, name, folder), seconds_of(globals()[f"bare_{name}"], folder)))
                for made in ("out", "bare"):
                    shutil.rmtree(folder / made, ignore_errors=True)
            ours, bare = (1e3 * median(each) / count for each in zip(*times, strict=True))
            cells.append(f"{name} {ours:.1f} ms a pair ({ours / bare:.2f}x)")
    print(f"{size[0]}x{size[1]} {'grey' if channels == 1 else 'colour'}, {count} pairs:", ", ".join(cells), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pair", type=Path, nargs=2, help="Images to use instead of the sample pair.")
    parser.add_argument("--size", type=image_size, nargs="+", default=SIZES)
    parser.add_argument("--commands", nargs="+", default=["infer", "bag", "eval"])
    parser.add_argument("--repeats", type=int, default=3)
    options = parser.parse_args()
    views = list(map(read_image, options.pair)) if options.pair else sample_pair()[:2]
    for size in options.size:
        for channels in (1, 3):
            report(views, size, channels, options.commands, options.repeats)
