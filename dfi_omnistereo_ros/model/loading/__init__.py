"""Presets, checkpoints and downloads."""
