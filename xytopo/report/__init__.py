"""Results as an HTML page and as terminal text."""
