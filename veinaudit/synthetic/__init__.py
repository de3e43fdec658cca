"""Drawn fingers and cohorts, which describe no real person."""
