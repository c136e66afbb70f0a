import os
import subprocess
import sys

import pytest

# The hook refuses every socket and child process, so that nothing is sent even if the guard fails.
WATCHED = """
import sys
attempts = []
def watch(event, arguments):
    if event in ("socket.connect", "socket.getaddrinfo", "socket.sendto", "urllib.Request", "os.fork"):
        attempts.append(event)
        raise PermissionError(event)
sys.addaudithook(watch)
{code}
import os
assert not attempts, attempts
assert not [name for name, module in sys.modules.items() if module and name.startswith("openvino_telemetry")]
assert os.environ["ORT_DISABLE_TELEMETRY"] == "1"
"""
MATCH = "import gwcnet_ros, numpy; gwcnet_ros.StereoMatcher(backend='openvino')(*numpy.zeros((2, 64, 64), 'u1'))"


@pytest.mark.parametrize(("library", "code"), [("openvino", MATCH), ("nncf", "import gwcnet_ros.export.graphs")])
def test_analytics_stay_off_outside_ci(tmp_path, library, code):
    pytest.importorskip(library)
    environment = {name: value for name, value in os.environ.items() if name not in ("CI", "ORT_DISABLE_TELEMETRY")}
    command = [sys.executable, "-c", WATCHED.format(code=code)]
    run = subprocess.run(command, env=environment | {"HOME": str(tmp_path)}, capture_output=True, text=True)
    assert run.returncode == 0, run.stderr
    assert not (tmp_path / "intel").exists()  # where the analytics package keeps its client id
