"""Runs parallel loops on a device: kernels, data regions, updates and waits."""
