"""Labelled pairs on disk."""
