"""Glossaries, one file a format. Each reader gives `Entry`s."""
