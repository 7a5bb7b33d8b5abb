# An obstacle layer on ~/scan, to merge into a Nav2 parameter file. It needs the mount transform.
local_costmap:
  local_costmap:
    ros__parameters:
      plugins: [obstacle_layer, inflation_layer]
      transform_tolerance: 0.5
      obstacle_layer:
        plugin: nav2_costmap_2d::ObstacleLayer  # not the voxel layer: a sensor above its grid never clears
        max_obstacle_height: 3.0
        observation_sources: omnistereo
        omnistereo:
          topic: /omnistereo/scan
          data_type: LaserScan
          marking: true
          clearing: true  # off by default
          inf_is_valid: true  # +Inf was seen to be free; NaN is unknown and clears nothing
          max_obstacle_height: 3.0  # 0 by default; the scan lies at the camera's height
          obstacle_max_range: 4.0
          raytrace_max_range: 4.5
          expected_update_rate: 1.0  # the costmap goes stale if depth stops
      inflation_layer:
        plugin: nav2_costmap_2d::InflationLayer
