"""The demo, the benchmark and the node harness."""
