"""Natural noise: the kinds of deviation from standard spelling that people produce."""
