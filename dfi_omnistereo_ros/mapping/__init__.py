"""From disparity to what a robot uses: trusted depth, clouds, scans and pictures."""
