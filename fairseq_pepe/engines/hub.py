"""Loading from the Hugging Face hub or a folder, without running any code found there."""

import sys
from typing import Any

from fairseq_pepe.errors import PepeError, first_line

_REMEDY = "Check the name and your connection, or give a local folder."


def fetch(loader: str, name: str, what: str, remedy: str = _REMEDY) -> Any:
    import transformers  # Takes seconds, and editing never needs it.

    transformers.logging.set_verbosity_error()
    if not sys.stderr.isatty():
        transformers.logging.disable_progress_bar()
    try:
        return getattr(transformers, loader).from_pretrained(name, trust_remote_code=False)
    except Exception as error:  # The hub, its HTTP client and each file reader have their own.
        raise PepeError(
            f"{name}: cannot load this {what} ({first_line(error)}). {remedy}"
        ) from error
