"""The audit's tables: counts and statistics, laid out as rows."""
