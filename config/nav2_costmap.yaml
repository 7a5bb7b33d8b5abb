# An obstacle layer on ~/scan, to merge into a Nav2 parameter file. It needs the mount transform.
local_costmap:
  local_costmap:
    ros__parameters:
      plugins: [obstacle_layer, inflation_layer]
      transform_tolerance: 0.5
      obstacle_layer:
        plugin: nav2_costmap_2d::ObstacleLayer  # not the voxel layer: a sensor above its grid never clears
        min_obstacle_height: -3.0
        max_obstacle_height: 3.0
        # Nav2 turns +Inf into a point at the scan's range_max. A source that marked those points would draw a
        # ring of obstacles when range_max is within obstacle_max_range, so one source marks and another clears.
        observation_sources: omnistereo_marking omnistereo_clearing
        omnistereo_marking:
          topic: /omnistereo/scan
          data_type: LaserScan
          marking: true
          clearing: false
          inf_is_valid: false
          min_obstacle_height: -3.0  # the scan lies at the camera's height, and tilts with the robot
          max_obstacle_height: 3.0  # 0 by default
          obstacle_max_range: 4.0
          expected_update_rate: 1.0  # the costmap goes stale if depth stops
        omnistereo_clearing:
          topic: /omnistereo/scan
          data_type: LaserScan
          marking: false
          clearing: true
          inf_is_valid: true  # +Inf was seen to be free; NaN is unknown and clears nothing
          min_obstacle_height: -3.0
          max_obstacle_height: 3.0
          raytrace_max_range: 4.5
      inflation_layer:
        plugin: nav2_costmap_2d::InflationLayer
