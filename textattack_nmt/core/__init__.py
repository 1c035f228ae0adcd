"""Records, options and errors that every other layer shares. Nothing here imports a model library."""
