"""What the package knows about each language. ``profile.get_profile`` is the entry point."""
