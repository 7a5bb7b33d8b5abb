"""Rendered scenes with true depth: for training, for tests, and for a robot's walk."""
