"""Rewrite rules: extracting them from a diff, counting them and scoring them. No SQL."""
