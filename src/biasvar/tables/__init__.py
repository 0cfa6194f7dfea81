"""A study's result tables: opening them, and putting them into words and print."""
