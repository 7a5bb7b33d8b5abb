"""From a depth panorama to what a robot drives on: the floor under it, the ground around it, and the scan."""
