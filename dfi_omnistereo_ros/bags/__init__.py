"""Recordings: reading, salvage, replay and writing."""
