"""What the pictures say about the rig and its cameras."""
