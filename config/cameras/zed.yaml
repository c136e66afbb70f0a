# Stereolabs ZED, wrapper 5.1 or later. Set video.publish_left_right in its configuration.
/**:
  ros__parameters:
    left_image: /zed/zed_node/left/color/rect/image
    right_image: /zed/zed_node/right/color/rect/image
    left_camera_info: /zed/zed_node/left/color/rect/camera_info
    right_camera_info: /zed/zed_node/right/color/rect/camera_info
