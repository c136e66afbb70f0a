# A 3D occupancy map from our cloud. Start stereo.launch.py too.
launch:
  - group:
      children:
        - arg:
            name: cloud
            default: /stereo/preview/points
            description: "OctoMap casts a ray to each point, so the thinned cloud is the default. Or /stereo/points2."
        - arg: {name: map_frame, default: odom, description: "A fixed frame in which the floor is at z = 0."}
        - arg: {name: base_frame, default: base_link}
        - arg: {name: use_sim_time, default: "false"}
        - node:
            pkg: octomap_server
            exec: octomap_server_node
            remap:
              - {from: cloud_in, to: $(var cloud)}
            param:
              - {name: frame_id, value: $(var map_frame)}
              - {name: base_frame_id, value: $(var base_frame)}
              - {name: use_sim_time, value: $(var use_sim_time)}
              - {name: resolution, value: 0.05}
              - {name: sensor_model.max_range, value: 3.0}  # farther on, stereo's error is larger than a voxel
              - {name: occupancy_min_z, value: 0.1}  # keeps the floor out of projected_map
