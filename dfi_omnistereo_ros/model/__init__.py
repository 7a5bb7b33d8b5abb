"""The stereo networks. Shared parts are at the top, and each family has a folder; `families.py` lists them."""
