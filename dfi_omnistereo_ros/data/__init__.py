"""Sources of frames: image files, folders, bags and rendered scenes."""
