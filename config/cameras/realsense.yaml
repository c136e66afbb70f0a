# Intel RealSense D400. Start its driver with enable_infra1:=true enable_infra2:=true.
/**:
  ros__parameters:
    left_image: /camera/camera/infra1/image_rect_raw
    right_image: /camera/camera/infra2/image_rect_raw
    left_camera_info: /camera/camera/infra1/camera_info
    right_camera_info: /camera/camera/infra2/camera_info
