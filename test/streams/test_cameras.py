"""Any camera: encodings, transports, sizes, lenses and faults, each with its right depth."""

import struct
import zlib
from dataclasses import replace
from types import SimpleNamespace

import cv2
import numpy as np
import pytest
import yaml
from rigs import LEFT, RIGHT, header, image_message, info_message, known_matcher, plane, rgb
from streaming import floats, median_depth, run

from gwcnet_ros import Camera, Fault, StereoPipeline
from gwcnet_ros.errors import InputError
from gwcnet_ros.settings import StreamSettings
from gwcnet_ros.streams.camera_info import CalibrationTracker
from gwcnet_ros.streams.decoding import decode_image
from gwcnet_ros.streams.stream import StereoStream

TWO_METRES = pytest.approx(2, abs=0.03)
METRIC = {"disparity", "depth/image_rect", "points2", "nav/obstacles", "nav/clearing", "preview/points"}
ENCODERS = {
    "8UC1": lambda grey: grey,
    "bgr8": rgb,
    "bgra8": lambda grey: cv2.cvtColor(grey, cv2.COLOR_GRAY2BGRA),
    "rgba8": lambda grey: cv2.cvtColor(grey, cv2.COLOR_GRAY2BGRA),
    "bayer_rggb8": lambda grey: grey,
    "yuv422": lambda grey: np.dstack([np.full_like(grey, 128), grey]),
    "yuv422_yuy2": lambda grey: np.dstack([grey, np.full_like(grey, 128)]),
    "mono16": lambda grey: grey.astype(np.uint16) * 257,
    "16UC1": lambda grey: grey.astype(np.uint16) * 4,
}


def compressed(image, suffix, form="", *options):
    return SimpleNamespace(header=header(), format=form, data=cv2.imencode(suffix, image, options)[1].tobytes())


@pytest.mark.parametrize("encoding", ENCODERS)
def test_every_encoding_gives_a_cloud_at_two_metres(matcher, encoding):
    out, _ = run(matcher, [image_message(ENCODERS[encoding](view), encoding) for view in plane()], topics=["points2"])
    assert np.nanmedian(floats(out["points2"])[..., 2]) == TWO_METRES


@pytest.mark.parametrize(("encoding", "chroma"), [("nv12", (81, 169)), ("nv21", (169, 81))])
def test_planar_yuv_comes_out_as_rgb(encoding, chroma):
    message = image_message(
        np.vstack([np.full((32, 32), 132), np.tile(chroma, (16, 16))]).astype(np.uint8), encoding, padding=8
    )
    message.height = 32
    assert decode_image(message)[9, 9].tolist() == pytest.approx([200, 120, 40], abs=2)


def test_nv24_comes_out_as_rgb():
    message = image_message(np.zeros((33, 35), np.uint8), "nv24", padding=5)
    message.data = bytes([132]) * 33 * 40 + bytes([81, 169]) * 33 * 40
    assert decode_image(message)[32, 34].tolist() == pytest.approx([200, 120, 40], abs=2)


def test_a_bayer_camera_s_grey_jpeg_is_not_demosaiced_again():
    grey = plane()[0]
    decoded = decode_image(compressed(grey, ".jpg", "bayer_rggb8; jpeg compressed mono8", cv2.IMWRITE_JPEG_QUALITY, 98))
    assert np.abs(decoded - grey.astype(int)).mean() < 1.5


@pytest.mark.parametrize("side", [9000, 30_000])
def test_a_small_file_that_declares_a_huge_image_is_refused_before_it_is_decoded(side, monkeypatch):
    message = compressed(plane()[0], ".png")
    chunk = b"IHDR" + struct.pack(">II", side, side) + message.data[24:29]
    message.data = message.data[:12] + chunk + struct.pack(">I", zlib.crc32(chunk)) + message.data[33:]
    monkeypatch.delattr(cv2, "imdecode")
    with pytest.raises(InputError, match="past the limit of 4096x3072"):
        decode_image(message)


def test_the_rectified_image_has_the_size_of_the_depth(matcher):
    out, _ = run(matcher, rectify=True, scale=0.5)
    assert {out[topic]["width"] for topic in ("left/image_rect", "depth/image_rect", "depth/camera_info")} == {320}


def test_png_equals_raw_and_jpeg_is_close(matcher):
    raw, _ = run(matcher)
    png, _ = run(matcher, [compressed(view, ".png", "mono8; png compressed ") for view in plane()])
    np.testing.assert_array_equal(png["points2"]["data"], raw["points2"]["data"])
    assert (
        median_depth(
            run(matcher, [compressed(rgb(v), ".jpg", "jpeg", cv2.IMWRITE_JPEG_QUALITY, 95) for v in plane()])[0]
        )
        == TWO_METRES
    )


@pytest.mark.parametrize(
    ("stored", "form"),
    [
        (np.full((32, 32, 3), (40, 120, 200)), "rgb8; png compressed bgr8"),
        (np.full((32, 32, 3), (200, 120, 40)), "rgb8; png compressed rgb8"),
        (np.tile([[200, 120], [120, 40]], (16, 16)), "bayer_rggb8; png compressed "),
    ],
)
def test_a_compressed_images_format_gives_its_colour_order(stored, form):
    assert decode_image(compressed(stored.astype(np.uint8), ".png", form))[9, 9].tolist() == [200, 120, 40]


@pytest.mark.parametrize("data", [b"", b"junk"])
def test_a_damaged_compressed_image_is_refused(data):
    with pytest.raises(InputError, match="damaged"):
        decode_image(SimpleNamespace(format="jpeg", data=data))


@pytest.mark.parametrize(("binning", "warnings"), [(2, 0), (0, 1)])
def test_half_size_images_keep_their_depth(matcher, binning, warnings):
    out, outcome = run(matcher, plane(12.5, 320, 240), [info_message(camera, binning) for camera in (LEFT, RIGHT)])
    assert (out["disparity"]["f"], out["depth/camera_info"]["width"], len(outcome.warnings)) == (250, 320, warnings)
    assert median_depth(out) == TWO_METRES


@pytest.mark.parametrize(
    "settings", [{"scale": 0.5}, {"scale": 0.37}, {"min_disparity": 16}, {"min_disparity": -20, "scale": 0.5}]
)
def test_scale_and_min_disparity_leave_the_geometry_alone(matcher, settings):
    out, outcome = run(matcher, plane(35), (LEFT, replace(RIGHT, cx=310)), **settings)
    scale, cloud = settings.get("scale", 1), floats(out["points2"])
    assert cloud.shape[:2] == (round(480 * scale), round(640 * scale))
    assert cloud[round(290 * scale), round(420 * scale), :3] == pytest.approx((0.4, 0.2, 2), abs=0.06)
    assert np.isnan(cloud[:, : int(33 * scale), 2]).all()
    assert out["disparity"]["max_disparity"] == pytest.approx(
        192 + settings.get("min_disparity", 0) - 10 * scale, abs=0.1
    )
    assert outcome.errors == outcome.warnings == []


def test_an_uncalibrated_side_by_side_camera_can_be_calibrated_and_then_gives_depth(matcher, tmp_path):
    frame, settings = [np.hstack(plane())], {"side_by_side": True, "rectify": True}
    out, outcome = run(matcher, frame, [Camera(0, 0, 0, 0, 0, 0)], **settings)
    assert [out[f"{side}/image_raw"]["data"].tobytes() for side in ("left", "right")] == [
        view.tobytes() for view in plane()
    ]
    assert "disparity_color" in out
    assert not out.keys() & METRIC
    assert "calibration" in outcome.errors[0]
    for side, camera in (("left", LEFT), ("right", RIGHT)):
        info = info_message(camera)
        values = {"width": 640, "height": 480, "k": info.k.tolist(), "d": [0] * 5, "r": list(info.r), "p": info.p}
        settings[f"{side}_calibration"] = tmp_path / side
        (tmp_path / side).write_text(yaml.safe_dump(values))
    out, _ = run(matcher, frame, [], **settings)
    assert (floats(out["depth/image_rect"]).shape, median_depth(out)) == ((480, 640), TWO_METRES)


def test_the_halves_alone_need_no_matching():
    matcher = known_matcher()
    assert list(run(matcher, [np.hstack(plane())], topics=["left/image_raw"], side_by_side=True)[0]) == [
        "left/image_raw"
    ]
    assert matcher.backend.calls == 0


def through_a_lens(view, model, distortion, rotation):
    pixels, k = np.indices((640, 480), np.float32).T.reshape(-1, 1, 2), LEFT.matrix[:, :3]
    undistort = cv2.fisheye.undistortPoints if model == "equidistant" else cv2.undistortPoints
    source = undistort(np.ascontiguousarray(pixels), k, np.array(distortion), R=rotation, P=k).reshape(480, 640, 2)
    return cv2.remap(view, source, None, cv2.INTER_CUBIC, borderMode=cv2.BORDER_REFLECT)


@pytest.mark.parametrize(
    ("model", "distortion"),
    [
        ("plumb_bob", [0.15, 0.02, 0.001, -0.002, 0]),
        ("rational_polynomial", [0.3, 0.02, 0, 0, 0, 0.4, 0.01, 0]),
        ("equidistant", [0.1, 0.01, 0, 0]),
    ],
)
def test_raw_images_are_rectified_only_when_asked(matcher, model, distortion):
    rotations = [cv2.Rodrigues(np.array(turn))[0] for turn in ([0.01, 0.02, 0], [-0.01, -0.01, 0.01])]
    raw = [through_a_lens(view, model, distortion, turn) for view, turn in zip(plane(), rotations, strict=True)]
    infos = [
        info_message(camera, model=model, d=distortion, r=turn)
        for camera, turn in zip((LEFT, RIGHT), rotations, strict=True)
    ]

    out, outcome = run(matcher, raw, infos, rectify=True)
    depth, rectified = floats(out["depth/image_rect"]), out["left/image_rect"]["data"].reshape(480, 640)
    assert np.nanpercentile(depth, [0.1, 99.9]) == pytest.approx([2, 2], abs=0.15)
    assert np.abs(rectified - plane()[0].astype(int))[100:-100, 100:-100].mean() < 5
    assert outcome.errors == outcome.warnings == []

    out, outcome = run(matcher, raw, infos)
    assert not out.keys() & METRIC
    assert "set `rectify`" in outcome.errors[0]
    assert median_depth(run(matcher, plane(), infos)[0]) == TWO_METRES


def test_the_border_that_rectifying_leaves_in_either_view_is_invalid():
    infos = [info_message(camera, d=[0.4, 0, 0, 0]) for camera in (LEFT, RIGHT)]
    out, _ = run(known_matcher(), [np.full((480, 640), 200, np.uint8)] * 2, infos, rectify=True)
    real = out["left/image_rect"]["data"].reshape(480, 640) == 200
    valid = np.isfinite(floats(out["depth/image_rect"]))
    assert 0.5 < valid.mean() < 0.85
    np.testing.assert_array_equal(valid[:, 25:], real[:, 25:] & real[:, :-25])


@pytest.mark.parametrize(("lens", "cause"), [({"r": [0] * 9}, "K, D or R"), ({"model": "omni"}, "'omni' is unknown")])
def test_a_lens_that_cannot_be_undone_is_refused(lens, cause):
    out, outcome = run(
        known_matcher(), cameras=[info_message(camera, **lens) for camera in (LEFT, RIGHT)], rectify=True
    )
    assert not out.keys() & {*METRIC, "left/image_rect"}
    assert cause in outcome.errors[0]


def test_swapped_cameras_are_named_and_give_no_depth(matcher):
    out, outcome = run(matcher, plane()[::-1])
    assert not out.keys() & METRIC
    assert "swapped" in outcome.errors[0]


@pytest.mark.parametrize("covered", [[0], [1], [0, 1]])
def test_a_blind_camera_is_not_an_all_clear(matcher, covered):
    out, outcome = run(matcher, [view * (index not in covered) for index, view in enumerate(plane())])
    assert not out.keys() & {"nav/obstacles", "nav/clearing"}
    assert "nav/* is silent" in outcome.errors[0]
    assert np.isfinite(floats(out["depth/image_rect"])).mean() < 0.02


@pytest.mark.parametrize("size", [(640, 480), (2560, 1440), (4096, 32)])
def test_previews_fit_in_10_megabits_at_their_highest_rate(size):
    noise = np.random.default_rng(0).integers(0, 30, size[::-1], np.uint8)
    cameras = [camera.resized(*size) for camera in (LEFT, RIGHT)]
    matcher = known_matcher(lambda left: left, max_disparity_step=99)
    out, _ = run(matcher, [noise, noise + 1], cameras, topics=["preview/points", "preview/disparity_color/compressed"])
    assert sum(len(fields["data"]) for fields in out.values()) * 8 * 5 < 9.5e6
    assert out["preview/points"]["width"] > 5000
    assert cv2.imdecode(out["preview/disparity_color/compressed"]["data"], cv2.IMREAD_COLOR).shape[1] >= 250


def tracked(tracker, seconds):
    found = tracker.for_pair(round(seconds * 1e9))
    return None if isinstance(found, Fault) else tuple(calibration.rectified.cx for calibration in found.modes[0])


@pytest.mark.parametrize("stamped", [True, False])
def test_a_new_calibration_is_never_combined_with_the_old(stamped):
    tracker = CalibrationTracker()

    def send(side, cx, seconds):
        tracker.add(side, info_message(replace(LEFT, cx=cx), seconds=seconds * stamped))

    send("left", 320, 1)
    send("right", 320, 1)
    assert tracked(tracker, 1) == (320, 320)
    send("left", 300, 2)
    if stamped:
        send("right", 320, 1.9)  # it was still on its way
    assert tracked(tracker, 2) is None
    send("right", 300, 2)
    if stamped:
        assert tracked(tracker, 1.95) is None  # an image from before the change
    assert tracked(tracker, 2.1) == (300, 300)
    send("right", 305, 3)
    assert [tracked(tracker, seconds) for seconds in (3, 4, 5.1)] == [None, None, (300, 305)]


def test_images_that_outran_their_changed_calibration_give_no_depth():
    stream = StereoStream(StereoPipeline(known_matcher()), StreamSettings())
    for side, camera, view in zip(("left", "right"), (LEFT, RIGHT), plane(), strict=True):
        stream.inputs.calibrations.add(side, info_message(camera))
        pair = stream.inputs.add_image(side, image_message(view))
    assert dict(stream.process(pair, METRIC).messages).keys() == METRIC
    stream.inputs.calibrations.add("right", info_message(replace(RIGHT, tx=-100)))
    assert not dict(stream.process(pair, METRIC).messages)
