import pytest

from gwcnet_ros.errors import SettingError
from gwcnet_ros.ros.launch.parameter_file import read_parameters
from gwcnet_ros.settings import NodeSettings

NODE = "/stereo/stereo_node"
SECTIONS = [
    "/**:",
    "/**/stereo_node:",
    "/*/stereo_node:",
    "/stereo/*:",
    "/stereo/stereo_node:",
    "stereo:\n stereo_node:",
]


@pytest.mark.parametrize("section", [*SECTIONS, "stereo_node:", "/*:", "/other/stereo_node:"])
def test_sections_apply_as_they_do_in_ros(tmp_path, section):
    import rclpy

    path = tmp_path / "p.yaml"
    path.write_text(f"/stereo/**:\n  ros__parameters: {{a: 1, b: 1}}\n{section}\n  ros__parameters: {{b: 2}}\n")
    context = rclpy.Context()
    rclpy.init(args=["-", "--ros-args", "--params-file", str(path)], context=context)
    node = rclpy.create_node("stereo_node", namespace="stereo", context=context)
    expected = {name: node.declare_parameter(name, 0).value for name in "ab"}
    node.destroy_node()
    context.shutdown()
    assert (
        {name: int(value) for name, value in read_parameters(path, NODE).items()}
        == expected
        == {"a": 1, "b": 2 if section in SECTIONS else 1}
    )


@pytest.mark.parametrize("text", ["y", "Off", "null", "1:30", "010", "0x1F", "'no'", "1_000", "2020-01-02", "12", "~"])
def test_values_mean_what_they_mean_to_ros(tmp_path, text):
    import rclpy

    path = tmp_path / "p.yaml"
    path.write_text(f"/**:\n  ros__parameters:\n    frame_id: {text}\n")
    context = rclpy.Context()
    rclpy.init(args=["-", "--ros-args", "--params-file", str(path)], context=context)
    node = rclpy.create_node("any", context=context, automatically_declare_parameters_from_overrides=True)
    expected = NodeSettings(frame_id=node.get_parameter("frame_id").value)
    node.destroy_node()
    context.shutdown()
    assert NodeSettings(**read_parameters(path, NODE)) == expected


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_file_from_a_windows_editor_reads_the_same(tmp_path, encoding):
    (tmp_path / "p.yaml").write_bytes("/**:\r\n  ros__parameters:\r\n    model: modèle\r\n".encode(encoding))
    assert read_parameters(tmp_path / "p.yaml", NODE) == {"model": "modèle"}


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no node"),
        ("threads: 2", "no node"),
        ("front:\n  ros__parameters: {}", "for /front.*--node"),
        ("a:\n\tb: 1", "not valid YAML"),
    ],
)
def test_a_file_that_would_set_nothing_is_refused(tmp_path, text, cause):
    (tmp_path / "p.yaml").write_text(text)
    with pytest.raises(SettingError, match=cause):
        read_parameters(tmp_path / "p.yaml", NODE)
