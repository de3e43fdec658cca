"""Error rates and a demographic audit, from trials and a table of people."""
