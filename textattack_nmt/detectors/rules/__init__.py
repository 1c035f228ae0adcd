"""The detectors that need no model. Their findings are exact."""
