# Merge into your Nav2 parameters.
collision_monitor:
  ros__parameters:
    # Seconds from the image's stamp. When nav/obstacles goes silent, Jazzy stops the robot; Humble ignores the source.
    source_timeout: 1.0
    observation_sources: [stereo]
    stereo:
      type: pointcloud
      topic: /stereo/nav/obstacles
      min_height: 0.05
      max_height: 2.0
      enabled: true
