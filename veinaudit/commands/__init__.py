"""The public functions. Only these join the stages."""
