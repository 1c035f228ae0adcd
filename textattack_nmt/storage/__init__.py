"""Output directories: atomic writes, shards, job identity and serialisation."""
