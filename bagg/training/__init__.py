"""Batches, the one loop, the probe, and the grid of runs."""
