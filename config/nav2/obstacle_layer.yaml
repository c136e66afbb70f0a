# Merge into your Nav2 parameters, and add stereo_layer to each costmap's plugins, before the inflation layer.
# Prefer voxel_layer.yaml: this layer clears every cell under a ray, also those that are under the view.
local_costmap:
  local_costmap:
    ros__parameters:
      stereo_layer:
        plugin: nav2_costmap_2d::ObstacleLayer
        max_obstacle_height: 2.0
        observation_sources: stereo_obstacles stereo_clearing
        stereo_obstacles:
          topic: /stereo/nav/obstacles
          data_type: PointCloud2
          marking: true
          clearing: false
          min_obstacle_height: 0.05  # removes the floor while the node has found none
          max_obstacle_height: 2.0
          obstacle_max_range: 2.5
          expected_update_rate: 1.0  # seconds; when the camera is blind, the costmap is no longer current
        stereo_clearing:
          topic: /stereo/nav/clearing
          data_type: PointCloud2
          marking: false
          clearing: true
          min_obstacle_height: -1.0  # points outside this band would clear nothing
          max_obstacle_height: 5.0
          raytrace_max_range: 3.0
global_costmap:
  global_costmap:
    ros__parameters:
      stereo_layer:
        plugin: nav2_costmap_2d::ObstacleLayer
        max_obstacle_height: 2.0
        observation_sources: stereo_obstacles stereo_clearing
        stereo_obstacles:
          topic: /stereo/nav/obstacles
          data_type: PointCloud2
          marking: true
          clearing: false
          min_obstacle_height: 0.05
          max_obstacle_height: 2.0
          obstacle_max_range: 2.5
          expected_update_rate: 1.0
        stereo_clearing:
          topic: /stereo/nav/clearing
          data_type: PointCloud2
          marking: false
          clearing: true
          min_obstacle_height: -1.0
          max_obstacle_height: 5.0
          raytrace_max_range: 3.0
