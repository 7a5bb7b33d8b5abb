"""Timings of each stage and interface, beside a peer."""
