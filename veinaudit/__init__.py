"""Finger-vein recognition, and a demographic audit of it."""
