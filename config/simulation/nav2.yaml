# The simulated robot has no lidar and no map.
local_costmap:
  local_costmap:
    ros__parameters:
      plugins: [stereo_layer, inflation_layer]
global_costmap:
  global_costmap:
    ros__parameters:
      plugins: [stereo_layer, inflation_layer]
      rolling_window: true
      width: 16
      height: 16
      track_unknown_space: false
      update_frequency: 5.0  # or it would miss most clouds
collision_monitor:
  ros__parameters:
    observation_sources: [stereo]
    enable_stamped_cmd_vel: false  # the bridge takes a Twist, and Kilted's default is TwistStamped
controller_server: &unstamped {ros__parameters: {enable_stamped_cmd_vel: false}}
behavior_server: *unstamped
velocity_smoother: *unstamped
docking_server: *unstamped
