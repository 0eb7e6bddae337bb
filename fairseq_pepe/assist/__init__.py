"""Help that makes no edit: like segments, completion and checks."""
