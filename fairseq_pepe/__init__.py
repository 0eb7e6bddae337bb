"""A personal automatic post-editor.

The names in `__all__` are the public API. Every submodule is private and may change.
Importing the package imports neither torch nor fairseq, and each name is loaded when first used.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from fairseq_pepe.errors import PepeError, UnknownUserWarning

if TYPE_CHECKING:
    from fairseq_pepe.assist.checks.findings import Finding
    from fairseq_pepe.editing.editor import PostEditor
    from fairseq_pepe.editing.results import Change, Declined, Example, Result, Suggestion

__all__ = [
    "Change",
    "Declined",
    "Example",
    "Finding",
    "PepeError",
    "PostEditor",
    "Result",
    "Suggestion",
    "UnknownUserWarning",
]
_MODULES = {"PostEditor": "editing.editor", "Finding": "assist.checks.findings"}


def __getattr__(name: str) -> Any:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_MODULES.get(name, 'editing.results')}"), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *__all__})
