"""The column network for inference on an x86 CPU: the same steps, each in one pass over memory, in 8 or 32 bits."""
