"""A personal automatic post-editor.

The names in `__all__` are the public API. Every submodule is private and may change.
Importing the package imports neither torch nor fairseq.
"""

from fairseq_pepe.editing.editor import PostEditor
from fairseq_pepe.editing.results import Change, Declined, Example, Result
from fairseq_pepe.errors import PepeError, UnknownUserWarning

__all__ = [
    "Change",
    "Declined",
    "Example",
    "PepeError",
    "PostEditor",
    "Result",
    "UnknownUserWarning",
]
