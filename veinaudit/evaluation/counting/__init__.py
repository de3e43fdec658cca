"""The passes over the scores. What they keep is all that the tables need."""
