# For pointcloud_to_laserscan, with nav/obstacles as its cloud_in. `scan:=true` starts one with it.
/**/stereo_scan:
  ros__parameters:
    target_frame: base_link
    transform_tolerance: 0.1
    queue_size: 2
    # Walls and furniture, which a map has too.
    min_height: 0.25
    max_height: 1.0
    angle_min: -0.9
    angle_max: 0.9
    angle_increment: 0.025  # no finer than the points of nav/obstacles, or beams would fall between them
    scan_time: 0.1
    range_min: 0.1
    range_max: 6.0
    use_inf: true
