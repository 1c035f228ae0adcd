"""Reference-free detectors of typed translation errors."""
