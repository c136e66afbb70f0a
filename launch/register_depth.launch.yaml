# Our depth as a third, colour camera sees it: depth_registered/image_rect. Start stereo.launch.py too.
launch:
  - group:
      children:
        - arg: {name: stereo, default: /stereo, description: "The stereo node's namespace."}
        - arg:
            name: color_camera_info
            description: "The colour camera's CameraInfo topic. TF must link its frame to the left camera's."
        - arg: {name: use_sim_time, default: "false"}
        - node:
            pkg: depth_image_proc
            exec: register_node
            namespace: $(var stereo)
            remap:
              - {from: rgb/camera_info, to: $(var color_camera_info)}
            param:
              - {name: use_sim_time, value: $(var use_sim_time)}
              - {name: queue_size, value: 30}  # depth comes later than the colour image of its moment
              - {name: fill_upsampling_holes, value: true}
              - {name: use_rgb_timestamp, value: true}
