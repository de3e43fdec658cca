"""Vein features from a finger image: arrays in, arrays out."""
