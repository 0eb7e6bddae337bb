"""Public corpora, as their makers release them: a file for each column of each split."""
