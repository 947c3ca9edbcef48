"""What the `faults` cases are made of."""
