"""The column network from fused parts, in 8 or 32 bits."""
