"""The rig, its rays and its alignment. Needs no neural network."""
