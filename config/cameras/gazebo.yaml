# Two simulated cameras, published or bridged as left|right/image_raw and camera_info in the node's namespace.
# Their images are already rectified. Unless the model provides them, also set baseline and an optical frame_id.
/**:
  ros__parameters:
    use_sim_time: true
    left_image: left/image_raw
    right_image: right/image_raw
