import pytest
from nav2 import MONITOR, layer_settings

from gwcnet_ros.navigation.clearing import VOXEL_HEIGHT
from gwcnet_ros.streams.outputs import OUTPUTS


@pytest.mark.parametrize("costmap", ["local_costmap", "global_costmap"])
def test_the_layers_agree_with_each_other_and_with_the_node(costmap):
    voxel, flat = layer_settings("voxel_layer", costmap), layer_settings("obstacle_layer", costmap)
    assert voxel["z_voxels"] * VOXEL_HEIGHT == voxel["z_voxels"] * voxel["z_resolution"] == voxel["max_obstacle_height"]
    assert voxel["z_voxels"] <= 16  # Nav2's limit
    for name in voxel["observation_sources"].split():
        assert voxel[name] == flat[name] == layer_settings("voxel_layer")[name]
        assert voxel[name]["topic"].removeprefix("/stereo/") in OUTPUTS
    assert flat["stereo_obstacles"]["expected_update_rate"] > 0


def test_the_collision_monitor_keeps_what_nav2_bringup_gives_it():
    assert MONITOR["stereo"]["topic"] == layer_settings("voxel_layer")["stereo_obstacles"]["topic"]
    assert (MONITOR["observation_sources"][0], MONITOR["polygons"][0]) == ("scan", "FootprintApproach")
