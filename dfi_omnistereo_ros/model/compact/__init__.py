"""The family of `lite` and `small`: aggregation in 2D, a GRU and propagation."""
