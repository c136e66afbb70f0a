# RTAB-Map's visual odometry and map, from the left image and our depth. Start stereo.launch.py too.
launch:
  - group:
      children:
        - arg: {name: stereo, default: /stereo, description: "The stereo node's namespace."}
        - arg:
            name: left_image
            default: $(var stereo)/left/image_rect
            description: "The rectified left image, at the depth's size. With `rectify`, the node publishes it."
        - arg: {name: base_frame, default: base_link, description: "TF must link it to the camera's optical frame."}
        - arg: {name: visual_odometry, default: "true", description: "Set it to false if the robot publishes odom."}
        - arg: {name: use_sim_time, default: "false"}
        - node:
            if: $(var visual_odometry)
            pkg: rtabmap_odom
            exec: rgbd_odometry
            namespace: rtabmap
            remap: &inputs
              - {from: rgb/image, to: $(var left_image)}
              - {from: rgb/camera_info, to: $(var stereo)/depth/camera_info}
              - {from: depth/image, to: $(var stereo)/depth/image_rect_raw}
              - {from: odom, to: /odom}
              - {from: map, to: /map}
            param:
              - &frame {name: frame_id, value: $(var base_frame)}
              - &clock {name: use_sim_time, value: $(var use_sim_time)}
              # Depth has the image's stamp, and comes later.
              - &exact {name: approx_sync, value: false}
              - &patience {name: sync_queue_size, value: 30}
        - node:
            pkg: rtabmap_slam
            exec: rtabmap
            namespace: rtabmap
            remap: *inputs
            param:
              - *frame
              - *clock
              - *exact
              - *patience
              - {name: subscribe_depth, value: true}
              - {name: odom_frame_id, value: odom}  # from TF, so that odometry need not share our stamps
