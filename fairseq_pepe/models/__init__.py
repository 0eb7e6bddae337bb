"""The networks."""

from fairseq_pepe import compat  # noqa: F401
