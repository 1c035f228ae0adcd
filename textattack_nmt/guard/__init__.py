"""A wrapper that repairs the input of any victim, and verifies its output."""
