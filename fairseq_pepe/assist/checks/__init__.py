"""Finding what is wrong in a translation. `editing/assistant.py` gathers the kinds."""
