"""A family without shipped weights: plain convolutions that see each whole column."""
