"""The checks behind ``placeholder``. Each yields a description of every fault of its kind in one example."""
