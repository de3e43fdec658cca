"""The tables, figures and claims of Valdivia et al., on the user's data."""
