"""Descriptions of published data sets and experiments."""
