"""A path tracer in Numba. One source runs on the CPU and on CUDA."""
