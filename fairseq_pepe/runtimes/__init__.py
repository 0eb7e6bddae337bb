"""A trained network, ready to decode."""
