"""One stereo network, its presets and their checkpoints."""
