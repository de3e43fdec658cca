"""The audit's results in sentences. Each is read off the tables."""
