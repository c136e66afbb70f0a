# The front stereo camera of Isaac Sim's sample robots. Some scenes name the images image_raw.
/**:
  ros__parameters:
    use_sim_time: true
    left_image: /front_stereo_camera/left/image_rect_color
    right_image: /front_stereo_camera/right/image_rect_color
    left_camera_info: /front_stereo_camera/left/camera_info
    right_camera_info: /front_stereo_camera/right/camera_info
