"""Devices, batching kernels, subword offsets and model loading, shared by victims and auxiliary models."""
