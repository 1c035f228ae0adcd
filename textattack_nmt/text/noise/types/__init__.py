"""The built-in noise types, one in each module."""
