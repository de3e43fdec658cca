"""Reading what users bring: tables, images, known data sets and score files."""
