"""The `calibrate` command: from a recording to a rig file and a page about it."""
