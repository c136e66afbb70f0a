# For nav2_lifecycle_manager. `lifecycle_manager:=true` starts one with it, and starts the node with `autostart` false.
/**/lifecycle_manager_stereo:
  ros__parameters:
    autostart: true
    node_names: [stereo_node]
    bond_timeout: 0.0  # the node keeps no bond; a silent nav/obstacles stops the robot instead
