import json
from dataclasses import asdict

import numpy as np
import pytest
from on_disk import write
from rooms import Mount, box, room, textured

from gwcnet_ros.cli.main import main
from gwcnet_ros.evaluation.drive_scores import World
from gwcnet_ros.evaluation.drives import Drive

MOUNT = Mount(0.3)
FACES = room(*box(1.52, 0, (0.3, 0.38, 0.5), textured(5)))


def pose(mount):
    return np.column_stack([mount.axes, mount.origin])


def in_camera(*points):
    return (np.reshape(points, (-1, 3)) - MOUNT.origin) @ MOUNT.axes


def test_marks_and_rays_are_counted_in_cells():
    drive = Drive("", [], np.zeros(0), MOUNT.camera, MOUNT.baseline, 10)
    count = World(drive, pose(MOUNT), 50 / MOUNT.look(FACES).depth).count_cells
    face, past_it = in_camera([1.52, 0.1, 0.2], [1.52, -0.1, 0.2]), in_camera([3, 0.05, 0])
    right, blind = count(face, in_camera()), count(in_camera(), past_it)
    assert [right[name] for name in ("obstacles", "missed", "false", "near", "cleared")] == [8, 0, 0, 0, 0]
    assert (blind["missed"], blind["erased"]) == (8, 1)
    assert blind["cleared"] == 13  # from the view's lower edge, at 0.62 m, to 0.3 m before the box
    invented = count(in_camera([0.8, 0, 0.2], [1.2, 0.4, 0.2], [0.9, 0.1, 0.02]), in_camera())
    assert (invented["false"], invented["near"]) == (2, 1)


@pytest.fixture
def drive(tmp_path):
    mounts = [MOUNT.moved(x=0.04 * step) for step in range(2)]
    for index, mount in enumerate(mounts):
        view = mount.look(FACES, noise=0)
        for name, content in (("left", view.left), ("right", view.right), ("disparity", 50 / view.depth)):
            write(tmp_path / f"drives/hall/{name}/{index}.png", content)
    np.savetxt(tmp_path / "drives/hall/poses.txt", [pose(mount).ravel() for mount in mounts])
    values = asdict(MOUNT.camera) | {"baseline": MOUNT.baseline, "rate_hz": 10}
    (tmp_path / "drives/hall/calib.json").write_text(json.dumps(values))
    return tmp_path / "drives/hall"


def test_eval_adds_what_a_robot_would_hit_to_its_other_figures(drive, tmp_path, capsys):
    assert main(["eval", str(drive.parent), "--json", str(tmp_path / "report.json")]) == 0
    model = json.loads((tmp_path / "report.json").read_text())["models"][0]
    figures = model["drives"]["each"]["hall"]
    assert (figures["missed %"], figures["false"], list(model["pairs"])) == (0, 0, ["hall/0", "hall/1"])
    assert min(figures["cleared %"], figures["valid %"]) > 65
    assert f"{figures['cleared %']:.2f}" in capsys.readouterr().out.partition("Drives, gwcnet-rt")[2]


@pytest.mark.parametrize(("name", "cause"), [("poses.txt", "12 numbers for each of 2"), ("calib.json", "rate_hz")])
def test_a_damaged_file_is_named(drive, capsys, name, cause):
    (drive / name).write_text("1 2 3")
    assert main(["eval", str(drive)]) == 1
    assert cause in capsys.readouterr().err
