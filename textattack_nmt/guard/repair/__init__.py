"""The repair step, with one module for each kind of noise."""
