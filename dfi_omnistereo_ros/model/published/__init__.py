"""The published DFI-OmniStereo network: a geometry encoding volume, a context encoder and three GRUs."""
