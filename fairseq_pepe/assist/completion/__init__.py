"""Completing the word that is being typed. `completer.py` says how."""
