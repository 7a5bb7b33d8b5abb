"""The compact network from fused parts, in 16 or 32 bits."""
