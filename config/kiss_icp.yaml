# KISS-ICP on ~/points. Its default voxel of 1 m is far too coarse indoors.
/**:
  ros__parameters:
    data:
      deskew: false  # a frame is one exposure, so the cloud has no time field
      max_range: 15.0  # a nearer limit cuts off a room's far wall, and the pose then lags as the robot sets off
      min_range: 0.3
    mapping:
      voxel_size: 0.3
      max_points_per_voxel: 20
    adaptive_threshold:
      initial_threshold: 0.3
      min_motion_th: 0.1
