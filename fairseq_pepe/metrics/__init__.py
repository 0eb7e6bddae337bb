"""Scores of a translation against its post-edit."""
