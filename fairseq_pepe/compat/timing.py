"""fairseq counts the time that a checkpoint took against a run that fine-tunes it."""

from typing import Any

from fairseq.trainer import Trainer

_load_checkpoint = Trainer.load_checkpoint


def _load_with_a_new_clock(
    self: Any, filename: str, reset_optimizer: bool = False, *arguments: Any, **options: Any
) -> Any:
    extra_state = _load_checkpoint(self, filename, reset_optimizer, *arguments, **options)
    if reset_optimizer and hasattr(self.task, "inventory"):
        self._previous_training_time = 0
    return extra_state


Trainer.load_checkpoint = _load_with_a_new_clock
