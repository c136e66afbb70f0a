import re
import subprocess
import sys

import pytest
from rigs import plane

from gwcnet_ros import StereoMatcher
from gwcnet_ros.cli.main import main
from gwcnet_ros.evaluation import rate

SMALL = ["--size", "150x70"]


def test_build_makes_the_engine_that_the_node_will_look_for(trt, tmp_path):
    settings = {"disparity_range": 64, "engine_cache": str(tmp_path / "engines"), "precision": "fp32"}
    (tmp_path / "p.yaml").write_text(f"/**:\n  ros__parameters: {settings | {'max_depth': 5, 'use_sim_time': True}}\n")
    assert main(["build", "--params-file", str(tmp_path / "p.yaml"), *SMALL]) == 0
    assert trt.builds == ["fp32"]
    StereoMatcher(**settings)(*plane(25, 150, 70))
    assert trt.builds == ["fp32"]


def test_build_fails_if_the_engine_cannot_be_kept(trt, tmp_path, capsys):
    (tmp_path / "gwcnet_ros").touch()
    assert main(["build", *SMALL]) == 1
    assert "--engine-cache" in capsys.readouterr().err


def test_build_needs_neither_torch_nor_onnx_nor_ros(tmp_path):
    code = (
        f"import sys; sys.path = {sys.path}; sys.modules.update(torch=None, onnx=None, rclpy=None); import fake_gpu;"
        "sys.modules.update(fake_gpu.as_modules()); from gwcnet_ros.cli.main import main; sys.exit(main())"
    )
    subprocess.run([sys.executable, "-c", code, "build", *SMALL, "--engine-cache", tmp_path], check=True)
    assert len(list(tmp_path.glob("*.engine"))) == 1


def test_check_tests_every_back_end_and_names_the_choice(trt, capsys):
    assert main(["check", *SMALL]) == 0
    text = capsys.readouterr().out
    assert "tensorrt 10.3.0" in text
    assert re.search(r"tensorrt +passes +[\d.]+ ms.*\n +openvino +passes", text)
    assert "will use tensorrt" in text


def test_check_fails_with_the_gpu_and_names_what_takes_its_place(trt, capsys):
    trt.spoil = {"fp16": 9, "fp32": 9}
    assert main(["check", *SMALL]) == 1
    assert re.search(r"tensorrt +FAILS.*self-test.*will use openvino", capsys.readouterr().out, re.DOTALL)


@pytest.mark.parametrize(
    ("seconds", "advice"),
    [(0.05, "Expect up to 20.0 Hz"), (0.3, "`scale:=0.5 disparity_range:=96` reaches 13.3 Hz"), (90, "No `scale`")],
)
def test_check_says_what_reaches_ten_pairs_a_second(monkeypatch, capsys, seconds, advice):
    def machine(settings, size, scale):
        return rate.Rate(scale, settings.disparity_range, 1 / (seconds * scale**2))

    monkeypatch.setattr(rate, "measure_rate", machine)
    assert main(["check", "--backend", "openvino"]) == 0
    assert advice in capsys.readouterr().out


@pytest.mark.parametrize(("flags", "status"), [([], 0), (["--backend", "tensorrt"], 1)])
def test_check_without_tensorrt_gives_its_install_line(monkeypatch, capsys, flags, status):
    monkeypatch.setitem(sys.modules, "tensorrt", None)
    assert main(["check", *SMALL, *flags]) == status
    assert re.search(r"tensorrt +absent.*cuda-bindings", capsys.readouterr().out)
