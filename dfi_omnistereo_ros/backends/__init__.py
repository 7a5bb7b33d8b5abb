"""The ways to run a network on a processor."""
