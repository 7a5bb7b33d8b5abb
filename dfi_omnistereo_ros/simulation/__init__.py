"""Random rooms, streets and still lifes, ray-cast with Embree."""
