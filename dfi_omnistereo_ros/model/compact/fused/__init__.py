"""The compact network from fused parts, in 8, 16 or 32 bits."""
