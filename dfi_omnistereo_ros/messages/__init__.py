"""Pairing and message conversion, without rclpy."""
