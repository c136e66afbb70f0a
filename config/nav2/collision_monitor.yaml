# Merge into your Nav2 parameters. The two lists replace yours, so they repeat nav2_bringup's own entries: add any others
# that you have, and take out `scan` if the robot has no lidar.
collision_monitor:
  ros__parameters:
    observation_sources: [scan, stereo]
    polygons: [FootprintApproach, StereoStop]
    stereo:
      type: pointcloud
      topic: /stereo/nav/obstacles
      min_height: 0.05
      max_height: 2.0
      source_timeout: 1.0  # from the image's stamp; when nav/obstacles goes silent, the robot stops
      enabled: true
    StereoStop:
      type: velocity_polygon
      action_type: stop
      min_points: 3
      sources_names: [stereo]
      velocity_polygons: [forwards, otherwise]
      # For a robot 0.44 m wide, whose camera is 0.2 m ahead of its middle and measures from 0.26 m on. The zone ends
      # 0.15 m past that, so that the robot stops while it still sees what for. The floor must be in view there too.
      forwards:
        points: "[[0.61, 0.22], [0.61, -0.22], [0.0, -0.22], [0.0, 0.22]]"
        linear_min: 0.001
        linear_max: 10.0
        theta_min: -10.0
        theta_max: 10.0
      # Where the camera never looks, so that the robot can always turn and back away.
      otherwise:
        points: "[[-0.1, 0.01], [-0.1, -0.01], [-0.11, -0.01], [-0.11, 0.01]]"
        linear_min: -10.0
        linear_max: 0.001
        theta_min: -10.0
        theta_max: 10.0
