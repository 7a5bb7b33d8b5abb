# slam_toolbox on ~/scan. It needs the mount transform, and odometry from odom to base_link.
slam_toolbox:
  ros__parameters:
    mode: mapping
    scan_topic: /omnistereo/scan
    base_frame: base_link
    odom_frame: odom
    map_frame: map
    resolution: 0.05
    max_laser_range: 6.0  # stereo error passes two cells about here
    minimum_time_interval: 0.2
    minimum_travel_distance: 0.25
    minimum_travel_heading: 0.25
    transform_timeout: 0.5  # scans arrive a camera's delay and an inference after their stamp
