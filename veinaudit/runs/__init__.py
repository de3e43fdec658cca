"""The output folder, its format, and the workers that fill it."""
