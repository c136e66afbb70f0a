"""Every setting, declared once. Flags, ROS parameters, launch arguments and the docs are loops over these."""

from collections.abc import Mapping
from dataclasses import dataclass, field, fields
from difflib import get_close_matches
from math import inf
from typing import Any, TypeVar

from gwcnet_ros.errors import SettingError

Value = bool | int | float | str
Group = TypeVar("Group", bound="Settings")
_KIND_NAMES = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}


@dataclass(frozen=True)
class Spec:
    default: Value
    help: str
    low: float = -inf
    high: float = inf
    choices: tuple[str, ...] = ()
    live: bool = False  # may change while the node runs

    @property
    def allowed(self) -> str:
        kind = _KIND_NAMES[type(self.default)]
        if self.choices:
            return "one of " + ", ".join(self.choices)
        if self.high < inf:
            return f"{kind} from {self.low:.10g} to {self.high:.10g}"
        return f"{kind} from {self.low:g} up" if self.low > -inf else kind

    def check(self, name: str, value: Any) -> Value:
        """The value in the setting's own type. YAML guesses types, so `12` may stand for 12.0 or "12"."""
        text = str(value).lower() if isinstance(value, bool) else str(value)
        try:
            return self._parse("" if value is None else text)
        except (KeyError, ValueError):
            raise SettingError(f"`{name}` must be {self.allowed}, not {value!r}.") from None

    def _parse(self, text: str) -> Value:
        if isinstance(self.default, bool):
            return {"true": True, "1": True, "false": False, "0": False}[text.strip().lower()]
        if isinstance(self.default, str):
            return {choice: choice for choice in self.choices}[text.strip().lower()] if self.choices else text
        number = float(text)
        if not self.low <= number <= self.high or (isinstance(self.default, int) and not number.is_integer()):
            raise ValueError(text)
        return type(self.default)(number)


def setting(default: Any, help: str, **limits: Any) -> Any:
    return field(default=default, metadata={"spec": Spec(default, help, **limits)})


@dataclass(frozen=True)
class Settings:
    """A group of settings, checked when it is made."""

    def __post_init__(self) -> None:
        for name, spec in self.specs().items():
            object.__setattr__(self, name, spec.check(name, getattr(self, name)))

    @classmethod
    def specs(cls) -> dict[str, Spec]:
        return {item.name: item.metadata["spec"] for item in fields(cls) if item.metadata}

    @classmethod
    def from_values(cls: type[Group], values: Mapping[str, Any]) -> Group:
        names = [item.name for item in fields(cls)]
        for name in values:
            if name not in names:
                raise SettingError(
                    f"Unknown setting `{name}`. Try: {', '.join(get_close_matches(str(name), names) or names)}."
                )
        return cls(**values)

    @classmethod
    def pick(cls: type[Group], source: Any) -> Group:
        """This group's settings, out of an object that has them among other attributes."""
        return cls(**{name: getattr(source, name) for name in cls.specs()})


@dataclass(frozen=True)
class CheckpointSettings(Settings):
    align_corners: str = setting(
        "auto",
        "How a checkpoint of the paper's network resizes its scores. `auto` tries both on a pair of known shift.",
        choices=("auto", "true", "false"),
    )

    @property
    def forced_align_corners(self) -> bool | None:
        return None if self.align_corners == "auto" else self.align_corners == "true"


@dataclass(frozen=True)
class MatcherSettings(CheckpointSettings):
    model: str = setting("gwcnet-rt", "A shipped model's name, a model folder or a checkpoint.")
    backend: str = setting(
        "auto",
        "What runs the model. `auto` takes the first that works.",
        choices=("auto", "tensorrt", "openvino", "torch"),
    )
    disparity_range: int = setting(
        192,
        "Disparities to search, in pixels. The nearest depth is focal length x baseline / range.",
        low=16,
        high=1024,
    )
    threads: int = setting(0, "CPU threads for inference; 0 uses every core.", low=0, high=1024)
    precision: str = setting(
        "auto", "`auto` takes the back end's fastest precision that the model has.", choices=("auto", "fp32")
    )
    engine_cache: str = setting("", "Folder for TensorRT engines; empty means ~/.cache/gwcnet_ros.")
    min_confidence: float = setting(0.7, "Pixels with less confidence are invalid.", low=0.0, high=1.0, live=True)
    image_checks: bool = setting(
        True,
        "Mend thin rails; and doubt blank parts, endless rails, fences, false matches between bars, and blurred views.",
        live=True,
    )
    max_disparity_step: float = setting(
        2.0,
        "Pixels whose 3x3 neighbours span more disparity are invalid: they would float between surfaces.",
        low=0.0,
        live=True,
    )


@dataclass(frozen=True)
class DepthSettings(Settings):
    scale: float = setting(
        1.0,
        "Shrinks the images before matching: faster, and it sees nearer. Outputs have the smaller size.",
        low=0.05,
        high=1.0,
    )
    min_disparity: int = setting(
        0,
        "Where the search starts, in pixels; 0 starts at infinity. Things farther away cannot be matched.",
        low=-1024,
        high=1024,
    )
    self_correction: bool = setting(True, "Measure how far the right camera has turned, and correct up to 2 degrees.")
    mask: str = setting(
        "", "A picture of the left input image, black where the robot's own body is, and white elsewhere."
    )
    nav_range: float = setting(
        0.0, "Reach of nav/* in metres; 0 ends it where a quarter pixel of error is 10 cm.", low=0.0, live=True
    )
    nav_min_valid: float = setting(
        0.2,
        "With a smaller share of valid pixels, and no floor in view, nav/* goes silent.",
        low=0.0,
        high=1.0,
        live=True,
    )
    min_depth: float = setting(0.0, "Nearer depths, in metres, become -Inf and leave the cloud.", low=0.0, live=True)
    max_depth: float = setting(
        0.0, "Farther depths, in metres, become +Inf and leave the cloud; 0 sets no limit.", low=0.0, live=True
    )
    use_color: bool = setting(True, "Give the cloud an `rgb` field.", live=True)
    use_sim_time: bool = setting(False, "Use the /clock topic. A pair may then repeat without being frozen.", live=True)

    def __post_init__(self) -> None:
        super().__post_init__()
        if 0 < self.max_depth <= self.min_depth:
            raise SettingError(
                f"`max_depth` ({self.max_depth:g}) must be above `min_depth` ({self.min_depth:g}), or 0."
            )


@dataclass(frozen=True)
class RigSettings(DepthSettings):
    rectify: bool = setting(False, "The images are raw, so rectify them. Otherwise they must be rectified already.")
    calibration: str = setting("", "A file that calibrates both cameras, in place of CameraInfo; or its URL.")
    cameras: str = setting("", "The left and right camera, such as `cam0,cam2`, of a file that has more than two.")
    left_calibration: str = setting("", "A file that calibrates the left camera, in place of CameraInfo.")
    right_calibration: str = setting("", "A file that calibrates the right camera, in place of CameraInfo.")
    baseline: float = setting(
        0.0, "Distance between the cameras in metres; 0 reads it from the calibration.", low=0.0, high=2.0, live=True
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if bool(self.left_calibration) != bool(self.right_calibration):
            raise SettingError("Set both `left_calibration` and `right_calibration`, or neither.")
        if self.calibration and self.left_calibration:
            raise SettingError("Set `calibration`, or `left_calibration` and `right_calibration`, and not all three.")

    @property
    def calibration_files(self) -> list[str]:
        return [name for name in (self.calibration, self.left_calibration, self.right_calibration) if name]


@dataclass(frozen=True)
class InferSettings(RigSettings, MatcherSettings):
    focal_length: float = setting(
        0.0, "In pixels. With `baseline`, it stands in for the calibration of a centred, rectified pair.", low=0.0
    )
    dense: bool = setting(False, "Write the disparity of invalid pixels too, although it is a guess.")
    overwrite: bool = setting(False, "Replace earlier results.")

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.calibration_files:
            if self.focal_length:
                raise SettingError("Give the calibration files or `focal_length`, not both.")
        elif self.rectify:
            raise SettingError("`rectify` needs `calibration`, or `left_calibration` and `right_calibration`.")
        elif bool(self.focal_length) != bool(self.baseline):
            raise SettingError("Without calibration files, set both `focal_length` and `baseline`, or neither.")


@dataclass(frozen=True)
class StreamSettings(RigSettings):
    side_by_side: bool = setting(False, "Read one `image_raw` frame that holds both views, the left one first.")
    frame_id: str = setting("", "Optical frame of the outputs; empty takes the left image's.", live=True)
    approximate_sync: bool = setting(False, "Pair images whose stamps are close but not equal.")
    approximate_sync_tolerance_seconds: float = setting(
        0.0, "Largest gap between paired stamps; 0 allows up to half a frame period.", low=0.0
    )
    queue_size: int = setting(5, "Images of each camera that may wait for their partner.", low=1, high=1000)
    max_rate: float = setting(
        0.0, "Most pairs a second to work on, by their stamps; 0 takes all.", low=0.0, high=1000.0, live=True
    )


@dataclass(frozen=True)
class TopicSettings(StreamSettings):
    left_image: str = setting("", "Topic to read instead of `left/image_rect` or, with `rectify`, `left/image_raw`.")
    right_image: str = setting("", "Topic to read instead of `right/image_rect` or, with `rectify`, `right/image_raw`.")
    left_camera_info: str = setting("left/camera_info", "Topic of the left CameraInfo.")
    right_camera_info: str = setting("right/camera_info", "Topic of the right CameraInfo.")
    left_color_image: str = setting("left/image_rect_color", "Topic that colours the cloud, if it exists.")
    side_by_side_image: str = setting("image_raw", "Topic of the frame that `side_by_side` splits.")

    def image_topic(self, side: str) -> str:
        if self.side_by_side:
            return self.side_by_side_image
        return getattr(self, f"{side}_image") or f"{side}/image_{'raw' if self.rectify else 'rect'}"


@dataclass(frozen=True)
class NodeSettings(TopicSettings, MatcherSettings):
    image_transport: str = setting(
        "raw", "`compressed` reads each image topic's `/compressed`.", choices=("raw", "compressed")
    )
    preview_rate: float = setting(4.0, "Highest rate of preview/*, in Hz.", low=0.1, high=5.0, live=True)
    threads: int = setting(
        0, "CPU threads for inference; 0 uses every core, or half of four or more.", low=0, high=1024
    )
    autostart: bool = setting(True, "Configure and activate at once, without a lifecycle manager.")


@dataclass(frozen=True)
class BoardSettings(Settings):
    square: float = setting(0.0, "Side of a square in metres. Measure it on the print.", low=0.0, high=0.5)
    marker: float = setting(0.0, "Side of a ChArUco marker in metres.", low=0.0, high=0.5)
    lens: str = setting(
        "auto", "The lens model; `auto` takes the one that fits.", choices=("auto", "pinhole", "fisheye")
    )

    def __post_init__(self) -> None:
        super().__post_init__()
        if not self.square:
            raise SettingError("Give --square, the side of a square in metres: every depth is in proportion to it.")


@dataclass(frozen=True)
class PlayerSettings(Settings):
    rate: float = setting(10.0, "Pairs per second.", low=0.1, high=200.0)


@dataclass(frozen=True)
class ExportSettings(CheckpointSettings):
    disparity_range: int = setting(
        192, "The one range that a graph of the paper's network searches.", low=16, high=1024
    )
    licence: str = setting("unspecified", "Licence of the weights, recorded in model.json.")
