"""Statistics that know no physics: arrays in, numbers out."""
