# Every parameter, at its default. Those marked (live) can be changed while the node runs.
/**:
  ros__parameters:
    # Metres between the cameras' centres. Give this or rig.
    baseline: 0.0
    # A rig file, as calibrate writes.
    rig: ""
    # Lowest and highest elevation in the images.
    elevation_deg: [-90.0, 90.0]
    # An image, black where the bottom camera sees the robot.
    mask: ""
    # auto, lite, small, helvipad or a checkpoint's path.
    model: auto
    # auto, cpu, cuda or cuda:N.
    device: auto
    # auto, torch, onnx or tensorrt; auto takes the fastest that works here.
    backend: auto
    # auto, fp32, bf16 or fp16.
    precision: auto
    # Compile the network on CUDA: a minute at start-up, for faster frames.
    compile: false
    # Refinement steps; 0 is the model's own count. (live)
    iterations: 0
    # Share of the full working width; 0.5 is faster, and half as precise. (live)
    resolution: 1.0
    # Least confidence of a pixel that is kept. (live)
    min_confidence: 0.5
    # Nearest range that is kept, metres. (live)
    min_range: 0.3
    # Farthest range that is kept, metres. (live)
    max_range: 20.0
    # Largest disparity step within 3 x 3 pixels; more is a depth edge. (live)
    max_step_px: 2.5
    # Largest gap between the stamps of a pair, seconds. The nearest frames pair. (live)
    max_skew: 0.1
    # Seconds by which the top camera's stamps lag its exposure. (live)
    top_delay: 0.0
    # The same for the bottom camera; it shifts the outputs' stamps too. (live)
    bottom_delay: 0.0
    # Frame of the outputs; the bottom image's if empty. (live)
    frame_id: ""
    # Take every Nth row and column for the cloud. (live)
    cloud_stride: 2
    # Keep the image's rows and columns, with NaN; otherwise known points, shuffled. (live)
    cloud_organized: false
    # Keep one point per cube of this size, metres; 0 keeps all. (live)
    cloud_voxel: 0.0
    # Farthest point of the cloud, metres. (live)
    cloud_max_range: 20.0
    # Bottom camera above the floor, metres; 0 finds the floor in each frame. (live)
    camera_height: 0.0
    # Lowest obstacle in the scan, metres above the floor. (live)
    scan_min_height: 0.12
    # Highest obstacle in the scan, metres above the floor. (live)
    scan_max_height: 1.8
    # Farthest obstacle in the scan, metres. (live)
    scan_max_range: 8.0
    # Deepest step down that the robot can take, metres. (live)
    scan_max_drop: 0.1
    # Steepest slope that the robot can take, degrees. (live)
    scan_max_slope_deg: 6.0
    # Fixed frame of the odometry. (live)
    odom_frame: odom
    # Frame whose odometry is given, found in /tf_static; the camera's if empty. (live)
    base_frame: ""
    # Send the odometry on /tf too. Leave it off if wheel odometry does that. (live)
    publish_tf: false
