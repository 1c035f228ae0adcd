"""The detectors that use small local models, with fitted coefficients."""
