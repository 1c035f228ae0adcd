"""The batch-first attack engine: position sampler, candidate generator, constraints, search and goal."""
