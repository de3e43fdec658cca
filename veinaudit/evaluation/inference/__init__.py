"""Statistics, as plain functions of arrays. docs/formulas.md derives each."""
