"""Constraints: limits on the edits that an attack may make to a source."""
