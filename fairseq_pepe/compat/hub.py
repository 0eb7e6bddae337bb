"""`from_pretrained(...).translate`, which asks no task how to read a line or spell a result."""

from typing import Any

from fairseq.hub_utils import GeneratorHubInterface

_LINES_AT_ONCE = 16
_init = GeneratorHubInterface.__init__


def _init_with_the_tasks_text(self: Any, cfg: Any, task: Any, models: Any) -> None:
    _init(self, cfg, task, models)
    if hasattr(task, "inventory"):
        self.encode, self.decode = task.encode_line, task.decode_line
        # Training's limit would refuse a long line, which is split only later.
        cfg.dataset.max_tokens = None
        cfg.dataset.batch_size = cfg.dataset.batch_size or _LINES_AT_ONCE


GeneratorHubInterface.__init__ = _init_with_the_tasks_text
