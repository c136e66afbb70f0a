# Luxonis OAK, through depthai-ros. In its configuration, set stereo.i_left_rect_publish_topic and
# stereo.i_right_rect_publish_topic; before 2.10, stereo.i_publish_synced_rect_pair.
# 2.10.0 to 2.10.3 name the same rectified images image_raw: set left_image and right_image, but not rectify.
/**:
  ros__parameters:
    left_image: /oak/left/image_rect
    right_image: /oak/right/image_rect
    left_camera_info: /oak/left/camera_info
    right_camera_info: /oak/right/camera_info
    approximate_sync: true  # each sensor stamps its own frames
