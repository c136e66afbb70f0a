"""The launch file's decisions, as plain functions that need no ROS."""

from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

from gwcnet_ros.errors import SettingError
from gwcnet_ros.machine import default_threads
from gwcnet_ros.settings import NodeSettings, Spec, Value

NODE_NAME, NAMESPACE = "stereo_node", "stereo"
SAMPLE_FRAME = "camera_left_optical_frame"
LAUNCH_OPTIONS = {
    "namespace": Spec(NAMESPACE, "Namespace of the node and its topics."),
    "node_name": Spec(NODE_NAME, "Name of the node."),
    "camera": Spec("", "A preset for a camera driver: the name of a file in config/cameras."),
    "params_file": Spec("", "A YAML parameter file. It overrides the preset, and launch arguments override it."),
    "large_messages": Spec(False, "Use the Fast DDS profile for large images. The camera driver needs it too."),
    "demo": Spec(False, "Also play the sample pair, so that no camera is needed."),
    "scan": Spec(False, "Also publish `scan`, a LaserScan of nav/obstacles. It needs pointcloud_to_laserscan."),
    "scan_frame": Spec("base_link", "The frame of `scan`: level, on the floor, and with x ahead."),
    "lifecycle_manager": Spec(False, "Let a Nav2 lifecycle manager of its own start the node."),
    "rviz": Spec(False, "Open rviz with the shipped layout."),
    "rviz_frame": Spec("camera_link", "rviz's fixed frame. TF must link it to the camera's optical frame."),
}
# Other launch files use these names for things of their own.
COMMON_NAMES = {"namespace", "node_name", "camera", "params_file", "demo", "rviz", "autostart", "model", "frame_id"}
COMMON_NAMES |= {"scale", "mask", "calibration", "backend", "precision", "threads", "queue_size", "container"}
COMMON_NAMES |= {"scan", "lifecycle_manager"}


class LaunchPlan(NamedTuple):
    options: dict[str, Value]
    files: list[Path]  # of parameters; later ones win
    parameters: dict[str, Value]  # only those given, so that the files can set the rest
    environment: dict[str, str]


def launch_arguments() -> dict[str, Spec]:
    return LAUNCH_OPTIONS | NodeSettings.specs()


def plan_launch(texts: Mapping[str, str], config: Path) -> LaunchPlan:
    """Checks and types the launch arguments. An empty one was not given, except for the namespace."""
    given = {name: spec.check(name, texts[name]) for name, spec in launch_arguments().items() if texts.get(name)}
    options = {name: given.get(name, spec.default) for name, spec in LAUNCH_OPTIONS.items()}
    if texts.get("namespace") == "":  # without one, the node would fall back to its own
        options["namespace"] = texts.get("ros_namespace") or "/"
    parameters = {name: value for name, value in given.items() if name not in options}
    if options["lifecycle_manager"]:
        parameters["autostart"] = False
    variables = ("FASTRTPS_DEFAULT_PROFILES_FILE", "FASTDDS_DEFAULT_PROFILES_FILE") if options["large_messages"] else ()
    environment = dict.fromkeys(variables, str(config / "large_messages.xml"))
    return LaunchPlan(
        options, _files(str(options["camera"]), str(options["params_file"]), config), parameters, environment
    )


def plan_rigs(texts: Mapping[str, str]) -> list[dict[str, str]]:
    """The launch arguments of each rig's node."""
    names = [name.strip().strip("/") for name in texts["rigs"].split(",")]
    if "" in names or len(set(names)) < len(names):
        raise SettingError(f"`rigs` must be different namespaces with commas between, not {texts['rigs']!r}.")
    threads = int(NodeSettings.specs()["threads"].check("threads", texts["threads"])) or default_threads()
    shared = {"params_file": texts["params_file"], "threads": str(max(threads // len(names), 1))}
    return [shared | {"namespace": name} for name in names]


def player_remappings(plan: LaunchPlan) -> list[tuple[str, str]]:
    """Makes the sample player publish where the node reads."""
    settings = NodeSettings.from_values(plan.parameters)
    return [
        remapping
        for side in ("left", "right")
        for remapping in (
            (f"{side}/image_rect", settings.image_topic(side)),
            (f"{side}/camera_info", getattr(settings, f"{side}_camera_info")),
        )
    ]


def _files(camera: str, params_file: str, config: Path) -> list[Path]:
    presets = {path.stem: path for path in sorted(config.glob("cameras/*.yaml"))}
    if camera and camera not in presets:
        raise SettingError(f"No preset for `camera` {camera!r}; choose one of {', '.join(presets)}.")
    own = Path(params_file).expanduser().resolve()
    if params_file and not own.is_file():  # launch would only warn, and run on with the defaults
        raise SettingError(f"`params_file` {own} does not exist; check the path.")
    return ([presets[camera]] if camera else []) + ([own] if params_file else [])
