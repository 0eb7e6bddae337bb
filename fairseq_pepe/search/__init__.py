"""The cursor, and decoding over any runtime."""
