"""Which pairs of samples count, and as what."""
