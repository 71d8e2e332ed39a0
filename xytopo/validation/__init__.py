"""From measurements to verdicts: `compare`, `analyze`, and their results."""
