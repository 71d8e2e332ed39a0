"""Features, agreement scores and the significance of differences."""
