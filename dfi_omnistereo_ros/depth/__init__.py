"""From a pair of images to a frame of depth."""
