"""Words that change together, such as a pronoun and its verb."""
