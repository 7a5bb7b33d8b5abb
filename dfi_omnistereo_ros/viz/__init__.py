"""Pictures, meshes and recordings for people to look at."""
