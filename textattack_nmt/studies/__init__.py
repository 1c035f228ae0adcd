"""The tables and figures of Zeng & Xiong (2021), on any model and data."""
