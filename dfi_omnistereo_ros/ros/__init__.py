"""The ROS edge. Only `node` and its helpers import rclpy; bags share the pairing and the message conversion."""
