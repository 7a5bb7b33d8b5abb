"""Parts for inference on an x86 CPU. Each does several steps of a network in one pass over memory."""
