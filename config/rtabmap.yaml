# RTAB-Map and its ICP odometry on ~/points. It needs the mount transform. Its own keys take strings.
/**:
  ros__parameters:
    frame_id: base_link
    wait_for_transform: 0.2
    approx_sync: false
    subscribe_depth: false
    subscribe_rgb: false
    subscribe_scan_cloud: true
    Reg/Strategy: "1"  # ICP
    Icp/PointToPlane: "true"
    Icp/VoxelSize: "0.1"
    Icp/RangeMax: "8.0"
    Icp/MaxCorrespondenceDistance: "0.4"
    Icp/MaxTranslation: "1.0"
    Grid/Sensor: "0"  # the map comes from the cloud
    Grid/RangeMax: "6.0"
    Grid/MaxGroundHeight: "0.12"
    Grid/MaxObstacleHeight: "1.8"
    Grid/NormalsSegmentation: "false"
