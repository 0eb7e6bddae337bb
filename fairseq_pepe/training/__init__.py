"""The stages of `pepe train`."""
