import shlex
import subprocess
import sys
import time
import tracemalloc
from dataclasses import replace

import cv2
import numpy as np
import pytest
import yaml

pytest.importorskip("rosbags", reason="needs the `bag` extra")

from in_bags import CAMERAS, PERIOD, START, frames, median_depths, read_outputs, read_records, write_bag
from rigs import plane, rgb, texture
from rosbags.rosbag2 import CompressionFormat, CompressionMode

from gwcnet_ros.cli.main import main
from gwcnet_ros.settings import NodeSettings
from gwcnet_ros.streams import messages
from gwcnet_ros.streams.outputs import OUTPUTS

TWO_METRES = pytest.approx(2, abs=0.02)
IMAGE = "sensor_msgs/msg/Image"


@pytest.fixture
def add(tmp_path, capsys):
    """Runs `gwcnet bag` on the records, from `in` to `out`, and gives its status and all that it said."""

    def run(records, *flags, **options):
        source = tmp_path / "in" if records is None else write_bag(tmp_path / "in", records, **options)
        status = main(["bag", str(source), "--out", str(tmp_path / "out"), "--disparity-range", "64", *flags])
        return status, "".join(capsys.readouterr())

    return run


@pytest.fixture
def check(tmp_path, capsys):
    def run(records, *flags):
        return main(["check", str(write_bag(tmp_path / "in", records)), *flags]), "".join(capsys.readouterr())

    return run


@pytest.mark.parametrize(
    ("storage", "suffix", "compression"),
    [
        ("MCAP", ".mcap", None),
        ("SQLITE3", ".db3", None),
        ("MCAP", ".mcap", (CompressionMode.STORAGE, CompressionFormat.ZSTD)),
        ("SQLITE3", ".db3", (CompressionMode.FILE, CompressionFormat.ZSTD)),
    ],
)
def test_every_message_is_kept_and_every_pair_gets_depth(add, tmp_path, storage, suffix, compression):
    own = ("/robot/mood", ("robot_msgs/msg/Mood", b"\0\1\0\0fine"))
    assert add([own, *frames(), own], storage=storage, compression=compression)[0] == 0
    kept = [record for record in read_records(tmp_path / "out") if not record[0].startswith("/stereo")]
    assert kept == read_records(tmp_path / "in")
    assert sorted(path.name for path in (tmp_path / "out").iterdir()) == ["metadata.yaml", f"out{suffix}"]
    assert median_depths(tmp_path / "out") == [TWO_METRES] * 4
    outputs = read_outputs(tmp_path / "out")
    assert sorted(outputs) == ["depth/camera_info", "depth/image_rect", "disparity", "points2"]
    stamps = [(cloud.header.stamp.sec, cloud.header.stamp.nanosec) for cloud in outputs["points2"]]
    assert stamps == [(100, number * PERIOD) for number in range(4)]


def test_the_outputs_are_the_nodes(add, tmp_path, robot):
    from rclpy.serialization import deserialize_message

    from gwcnet_ros import StereoMatcher
    from gwcnet_ros.evaluation.sample import sample_pair
    from gwcnet_ros.ros.conversion import message_class

    pair, topics = sample_pair(), ["disparity", "depth/camera_info", "points2", "nav/obstacles", "confidence"]
    assert add(frames((pair.left, pair.right), 1, pair.cameras), "--topics", *topics)[0] == 0
    robot.start_stereo(StereoMatcher(disparity_range=64))
    robot.play(pair)
    listener = robot.listen(topics)
    robot.until(lambda: listener.has_everything)
    listener.forget()  # the first confidence may be of a pair that overtook its CameraInfo
    robot.until(lambda: listener.has_everything)
    recorded = {topic: content for topic, _, _, content in read_records(tmp_path / "out")}
    for topic, live in listener.latest.items():
        ours = deserialize_message(recorded[f"/stereo/{topic}"], message_class(OUTPUTS[topic].type))
        ours.header = live.header
        if topic == "disparity":
            ours.image.header = live.header
        assert ours == live, topic


def test_no_ros_is_imported(tmp_path):
    words = ["bag", str(write_bag(tmp_path / "in", frames(count=1))), "--out", str(tmp_path / "out")]
    blocked = "import sys; sys.modules.update(dict.fromkeys(['rclpy', 'sensor_msgs', 'torch']))"
    program = f"{blocked}; from gwcnet_ros.cli.main import main; sys.exit(main({words!r}))"
    subprocess.run([sys.executable, "-c", program], check=True)
    assert median_depths(tmp_path / "out") == [TWO_METRES]


def test_memory_does_not_grow_with_the_bag(tmp_path):
    def peak(count):
        source = write_bag(tmp_path / f"in{count}", frames(count=count))
        tracemalloc.start()
        assert main(["bag", str(source), "--out", str(tmp_path / f"out{count}"), "--disparity-range", "32"]) == 0
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    assert peak(15) + 5e6 > peak(150)  # the larger bag has 23 MB, and its outputs 280


def test_skewed_stamps_need_approximate_sync_which_then_loses_no_pair(add, tmp_path):
    status, said = add(frames(skew=20_000_000))
    assert (status, list(tmp_path.iterdir())) == (1, [tmp_path / "in"])
    assert "20 ms apart. Set `approximate_sync`" in said
    assert add(None, "--approximate-sync")[0] == 0
    assert median_depths(tmp_path / "out") == [TWO_METRES] * 4


def test_a_long_bag_without_pairs_is_refused_before_its_end(add, monkeypatch):
    copied = []
    monkeypatch.setattr("gwcnet_ros.offline.bags.storage.BagCopy.copy", lambda _, record: copied.append(record.time))
    assert "No images were paired" in add(frames(count=800, skew=1000))[1]
    assert 0 < len(copied) < 2000  # of 3200


def test_bursts_of_one_camera_and_a_lost_image(add, tmp_path):
    records = sorted(frames(count=12), key=lambda record: record[0])
    del records[-1]
    status, said = add(records)
    assert status == 0
    assert "1 images on /cam/left/image_rect have no partner" in said
    assert median_depths(tmp_path / "out") == [TWO_METRES] * 11


@pytest.mark.parametrize("info_first", [False, True])
def test_a_change_of_calibration_gives_no_wrong_depth(add, tmp_path, info_first):
    wider = CAMERAS[0], replace(CAMERAS[1], tx=-80.0)
    records = [*frames(count=3), *frames(plane(40, 320, 240), 24, wider, first=3)]
    add([records[index ^ 2 * info_first] for index in range(len(records))])
    depths = median_depths(tmp_path / "out")
    assert depths == [TWO_METRES] * len(depths)
    assert len(depths) >= 6


def test_a_damaged_image_costs_only_its_pair(add, tmp_path):
    records = list(frames())
    records[4] = records[4][0], (IMAGE, b"\0\1\0\0cut")
    records[8][1].fields["step"] = 3
    status, said = add(records)
    assert status == 1
    assert "/cam/left/image_rect is damaged" in said
    assert "stamp 100.200: A 320x240 mono8 image cannot have step 3" in said
    assert median_depths(tmp_path / "out") == [TWO_METRES] * 2


def test_the_cloud_takes_a_colour_image_that_was_recorded_after_its_pair(add, tmp_path):
    red = np.full((240, 320, 3), (200, 10, 20), np.uint8)
    add([*frames(count=1), ("/cam/left/image_rect_color", messages.image(messages.header(START, "optical"), red))])
    (cloud,) = read_outputs(tmp_path / "out")["points2"]
    assert set(cloud.data.view(np.uint32)[3::4]) == {0xC80A14}


def test_a_compressed_side_by_side_camera_with_a_parameter_file(add, tmp_path):
    head = messages.header(START, "optical")
    infos = [(topic, message) for topic, message in frames(count=1, prefix="") if "info" in topic]
    frame = "/image_raw/compressed", messages.jpeg(head, rgb(np.hstack(plane(25, 320, 240))))
    (tmp_path / "node.yaml").write_text("/**: {ros__parameters: {side_by_side: true, baseline: 0.05, autostart: no}}")
    assert add([frame, *infos], "--params-file", str(tmp_path / "node.yaml"))[0] == 0
    assert median_depths(tmp_path / "out") == [pytest.approx(1, abs=0.01)]


@pytest.mark.parametrize(
    ("records", "flags", "reason"),
    [
        (frames(cameras=()), [], "Found no CameraInfo"),
        (frames(plane(25, 320, 240)[::-1]), [], "looks swapped"),
        ([*frames(), ("/stereo/points2", ("a/msg/B", b"1"))], [], "has /stereo/points2 already"),
        (frames(), ["--topics", "cloud"], "no output cloud; choose among"),
        (frames(), ["--namespace", "my robot"], "not a ROS namespace"),
        ([*frames(), *frames(prefix="/rear")], [], "--left-image /rear/left/image_rect --right-image /rear/right/"),
    ],
)
def test_refusals_name_the_cause_and_leave_nothing(add, tmp_path, records, flags, reason):
    status, said = add(records, *flags)
    assert (status, list(tmp_path.iterdir())) == (1, [tmp_path / "in"])
    assert reason in said


def test_the_nodes_own_defaults_under_another_name_and_a_misspelt_parameter(add, tmp_path):
    values = vars(NodeSettings()) | {"max-depth": 1.0, "qos_overrides": {"/disparity": {"publisher": {"depth": None}}}}
    (tmp_path / "node.yaml").write_text(yaml.safe_dump({"disparity_node": {"ros__parameters": values}}))
    flags = ["--params-file", str(tmp_path / "node.yaml")]
    assert "name the node with --node" in add(frames(), *flags)[1]
    status, said = add(None, *flags, "--node", "/disparity_node")
    assert (status, said.count("is unknown"), "nearest name is `max_depth`" in said) == (0, 1, True)
    assert len(read_outputs(tmp_path / "out", "/depth/")["image_rect"]) == 4


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
def test_edited_qos_and_a_definition_of_unknown_encoding_lose_no_message(add, tmp_path, storage):
    (file,) = write_bag(tmp_path / "in", frames(), storage).glob("in.*")
    before = read_records(tmp_path / "in")
    file.write_bytes(file.read_bytes().replace(b"ros2msg", b"unknown"))
    metadata = yaml.safe_load((tmp_path / "in/metadata.yaml").read_text())
    never = {"sec": 0, "nsec": 0}
    qos = {
        "history": "keep_last",
        "depth": 3,
        "reliability": "reliable",
        "durability": "volatile",
        "liveliness": "automatic",
    }
    qos |= {
        "deadline": never,
        "lifespan": never,
        "liveliness_lease_duration": never,
        "avoid_ros_namespace_conventions": False,
    }
    for topic in metadata["rosbag2_bagfile_information"]["topics_with_message_count"]:
        topic["topic_metadata"]["offered_qos_profiles"] = [qos]
    (tmp_path / "in/metadata.yaml").write_text(yaml.safe_dump(metadata))
    assert add(None)[0] == 0
    assert [record for record in read_records(tmp_path / "out") if record[0].startswith("/cam")] == before
    assert median_depths(tmp_path / "out") == [TWO_METRES] * 4


def test_a_compressed_storage_file_is_not_called_damaged(tmp_path, capsys):
    (file,) = write_bag(tmp_path / "in", frames(), compression=(CompressionMode.FILE, CompressionFormat.ZSTD)).glob(
        "*.zstd"
    )
    assert main(["check", str(file)]) == 1
    assert "Give its bag's folder, or unpack it first: zstd -d" in capsys.readouterr().err


def test_sigterm_leaves_no_unfinished_folder(tmp_path):
    source = write_bag(tmp_path / "in", frames(count=300))
    with subprocess.Popen([sys.executable, "-m", "gwcnet_ros", "bag", source, "--out", tmp_path / "out"]) as process:
        while process.poll() is None and not list(tmp_path.glob("out.unfinished.*/out/*")):
            time.sleep(0.01)
        process.terminate()
    assert (process.returncode, list(tmp_path.iterdir())) == (143, [source])


def test_a_recording_whose_stamps_start_at_zero_keeps_its_first_pair(add, tmp_path):
    assert add(frames(first=-START // PERIOD))[0] == 0
    assert median_depths(tmp_path / "out") == [TWO_METRES] * 4


def test_an_existing_result_is_kept(add, tmp_path):
    (tmp_path / "out").write_text("mine")
    assert "out exists" in add(frames())[1]
    assert (tmp_path / "out").read_text() == "mine"


@pytest.mark.parametrize("storage", ["MCAP", "SQLITE3"])
def test_bags_that_were_cut_short_or_never_closed(add, tmp_path, storage):
    (file,) = write_bag(tmp_path / "in", frames(), storage).glob("in.*")
    (tmp_path / "in/metadata.yaml").rename(tmp_path / "metadata.yaml")
    assert "ros2 bag reindex" in add(None)[1]
    assert main(["check", str(file)]) == 0
    (tmp_path / "metadata.yaml").rename(tmp_path / "in/metadata.yaml")
    file.write_bytes(file.read_bytes()[:200_000])
    assert "is damaged, or is not a ROS 2 bag" in add(None)[1]


def test_the_line_given_for_a_ros_1_bag_converts_it(tmp_path, capsys):
    def convert(*words):
        subprocess.run([sys.executable, "-m", "rosbags.convert", *map(str, words)], check=True)

    old = tmp_path / "my $drive.bag"
    convert("--src", write_bag(tmp_path / "in", frames()), "--dst", old)
    assert main(["bag", str(old), "--out", str(tmp_path / "out")]) == 1
    program, *words = shlex.split(capsys.readouterr().err.partition("Convert it first: ")[2])
    assert program == "rosbags-convert"
    convert(*words)
    assert main(["bag", words[-1], "--out", str(tmp_path / "out")]) == 0
    assert median_depths(tmp_path / "out") == [TWO_METRES] * 4


def test_check_passes_a_sound_bag(check):
    status, said = check(frames(count=30))
    assert status == 0
    assert "warning" not in said
    for fact in ("320x240, 'mono8'", "30 images at 10.0 Hz", "30 of 30", "Baseline 0.1 m", "rows differ by 0.0"):
        assert fact in said


def lowered(rows):
    left, right = plane(25, 320, 240)
    return left, np.roll(right, rows, axis=0)


def panning(left_steps, right_steps):
    surface = texture(240, 480)
    for number, (left, right) in enumerate(zip(left_steps, right_steps, strict=True)):
        yield from frames((surface[:, 4 * left :][:, :320], surface[:, 4 * right + 25 :][:, :320]), 1, first=number)


def stuck():
    for topic, message in panning(range(4), range(4)):
        yield topic, messages.Message(message.type, message.fields | {"header": messages.header(0, "optical")})


@pytest.mark.parametrize(
    ("records", "status", "finding"),
    [
        (frames(skew=12_000_000), 1, "about 12 ms apart. Set `approximate_sync`"),
        (frames(skew=3 * 10**9), 1, "Give both cameras one clock"),
        (stuck(), 1, "never advances its stamp"),
        (frames([plane(25, 320, 240)[0]] * 2), 1, "the same image"),
        (panning(range(6), [0, 1, 2, 2, 2, 5]), 1, "right camera is frozen"),
        (panning(*[[*range(12), *[11] * 8]] * 2), 1, "Both cameras are frozen"),
        ([("/clock", ("a/msg/B", b"1")), *panning(*[[*range(12), *[11] * 8]] * 2)], 0, "20 of 20 frames"),
        ([*frames(), *frames(first=7)], 0, "lacks about 3 frames"),
        ([*frames(), *frames()], 0, "goes back 1 times"),
        (frames(cameras=()), 1, "No CameraInfo"),
        (frames(cameras=(CAMERAS[0], CAMERAS[0])), 1, "both cameras have about the same P[3]"),
        (frames(cameras=(CAMERAS[0], replace(CAMERAS[1], tx=-5e4))), 1, "millimetres"),
        (frames(plane(25, 320, 240)[::-1]), 1, "looks swapped"),
        (frames(lowered(4)), 1, "4.0 px below the left"),
        (frames((texture(240, 320), texture(240, 320, seed=1))), 0, "too little in common"),
    ],
)
def test_check_names_each_fault(check, records, status, finding):
    found, said = check(records)
    assert finding in said
    assert found == status


def rolled_right_camera(image):
    """Raw images of a right camera that is turned by 3 degrees, as its CameraInfo says."""
    left, right = plane(25, 320, 240)
    turn = cv2.getRotationMatrix2D((160, 120), 3, 1)
    for topic, message in frames((left, cv2.warpAffine(right, turn, (320, 240))), image=image):
        if topic == "/cam/right/camera_info":
            message.fields["r"] = cv2.Rodrigues(np.radians([0, 0, 3.0]))[0].ravel()
        yield topic, message


def test_raw_topics_are_rectified(add, tmp_path):
    status, said = add(rolled_right_camera("image_raw"))
    assert (status, "as raw images" in said) == (0, True)
    assert median_depths(tmp_path / "out") == [TWO_METRES] * 4


def test_check_tells_raw_images_under_another_name(check):
    assert "not rectified: their rows line up with `rectify` true" in check(rolled_right_camera("image"))[1]


def test_max_rate_thins_the_outputs_and_keeps_every_input(add, tmp_path):
    assert add(frames(count=9), "--max-rate", "2.4", "--use-sim-time")[0] == 0
    assert [cloud.header.stamp.nanosec // PERIOD for cloud in read_outputs(tmp_path / "out")["points2"]] == [0, 3, 7]
    assert len([record for record in read_records(tmp_path / "out") if record[0].startswith("/cam")]) == 4 * 9
