"""The family of `lite` and `small`: plain convolutions that see each whole column."""
