"""Random scenes for the tracer, and the shapes, textures and materials that they are made of."""
