# A USB stereo camera that sends both views in one frame, through usb_cam or v4l2_camera.
# Once it is calibrated, also set calibration.
/**:
  ros__parameters:
    side_by_side: true
    side_by_side_image: /image_raw
    rectify: true
