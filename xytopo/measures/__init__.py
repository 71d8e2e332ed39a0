"""What is measured of each sample, and the `Measurements` of an ensemble."""
