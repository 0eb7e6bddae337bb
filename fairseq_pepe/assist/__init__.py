"""Help that makes no edit: fuzzy matches, completion and checks."""
