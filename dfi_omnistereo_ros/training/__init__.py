"""Losses, the two stages, metrics and evaluation."""
