# KISS-ICP on ~/points. Its default voxel of 1 m is far too coarse indoors.
/**:
  ros__parameters:
    data:
      deskew: false  # a frame is one exposure, so the cloud has no time field
      max_range: 8.0  # stereo error grows with the square of the range
      min_range: 0.3
    mapping:
      voxel_size: 0.3
      max_points_per_voxel: 20
    adaptive_threshold:
      initial_threshold: 0.3
      min_motion_th: 0.1
