"""Finding what is wrong in a translation. `checker.py` gathers the kinds."""
