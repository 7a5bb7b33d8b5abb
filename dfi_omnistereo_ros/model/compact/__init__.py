"""The family of the `lite` and `small` weights of release 0.2: aggregation in 2D, a GRU and propagation."""
