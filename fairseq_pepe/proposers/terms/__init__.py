"""What the glossary needs to put a term into a sentence: its places, its form and its article."""
