"""From a raw image to a finger that the extractors can read."""
