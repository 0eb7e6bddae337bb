"""Segments, diffs, markup and lossless tokenisation."""
