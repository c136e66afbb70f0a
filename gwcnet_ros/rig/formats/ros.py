"""ROS's camera files, dumps of CameraInfo, and ost.txt. Each describes one camera."""

from types import SimpleNamespace

import yaml

from gwcnet_ros.rig.calibration import Calibration, floats
from gwcnet_ros.rig.formats.base import Cameras, Values, number, numbers, size_from
from gwcnet_ros.rig.geometry import RectifiedRig
from gwcnet_ros.rig.lens import Camera, Lens

_LONG_NAMES = {
    "width": "image_width",
    "height": "image_height",
    "k": "camera_matrix",
    "d": "distortion_coefficients",
    "r": "rectification_matrix",
    "p": "projection_matrix",
}


def read_ros(values: Values) -> Cameras | None:
    values = {_LONG_NAMES.get(key.lower(), key.lower()): value for key, value in values.items()}
    if not values.keys() & {"camera_matrix", "projection_matrix"}:
        return None
    distortion, projection = numbers(values, "distortion_coefficients"), numbers(values, "projection_matrix", 12)
    # ost.txt names no model, but only for fisheyes does the calibrator write four coefficients and a turned P.
    unnamed = "equidistant" if len(distortion) == 4 and any(projection[8:10]) else "plumb_bob"
    model = str(values.get("distortion_model") or values.get("camera_model", unnamed)).lower()
    width, height = size_from(number(values, "image_width"), number(values, "image_height"))
    region = {key: int(number(values.get("roi", {}), key, 0)) for key in ("x_offset", "y_offset", "width", "height")}
    info = SimpleNamespace(
        width=width,
        height=height,
        distortion_model="plumb_bob" if model == "pinhole" else model,
        k=numbers(values, "camera_matrix", 9),
        d=distortion,
        r=numbers(values, "rectification_matrix", 9),
        p=projection,
        binning_x=int(number(values, "binning_x", 0)),
        binning_y=int(number(values, "binning_y", 0)),
        roi=SimpleNamespace(**region),
    )
    return Cameras.of(Calibration.from_info(info))


def camera_files(rig: RectifiedRig) -> dict[str, bytes]:
    """left.yaml and right.yaml, for the images that the rig takes."""
    files = {}
    for side, (lens, rotation, view), offset in zip(("left", "right"), rig.sources, (0, rig.baseline), strict=True):
        shift = [0.0, 0.0]
        shift[rig.direction.axis] -= rig.direction.sign * offset * (view.fx, view.fy)[rig.direction.axis]
        placed = Camera(*view.size, view.fx, view.fy, view.cx, view.cy, *shift)
        files[f"{side}.yaml"] = camera_file(side, lens, rotation, placed)
    return files


def camera_file(name: str, lens: Lens, rotation: tuple[float, ...], view: Camera) -> bytes:
    def matrix(values: object, rows: int) -> Values:
        return {"rows": rows, "cols": len(floats(values)) // rows, "data": list(floats(values))}

    model, distortion = "equidistant" if lens.is_fisheye else lens.model, lens.distortion
    if lens.is_ideal or model in ("plumb_bob", "radtan", "radial-tangential", "rational_polynomial"):
        model, length = ("rational_polynomial", 8) if any(distortion[5:]) else ("plumb_bob", 5)
        distortion = distortion if any(distortion[8:]) else (*distortion, *[0.0] * length)[:length]
    values = {
        "image_width": lens.camera.width,
        "image_height": lens.camera.height,
        "camera_name": name,
        "camera_matrix": matrix(lens.camera.matrix[:, :3], 3),
        "distortion_model": model,
        "distortion_coefficients": matrix(distortion, 1),
        "rectification_matrix": matrix(rotation, 3),
        "projection_matrix": matrix(view.matrix, 3),
    }
    return yaml.safe_dump(values, sort_keys=False, default_flow_style=None).encode()
