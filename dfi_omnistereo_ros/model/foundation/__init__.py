"""Foundation models: a frozen DINOv2 encoder, and the decoder that Depth Anything puts behind it."""
