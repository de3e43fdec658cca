"""The settings: all that decides a result, apart from the data."""
