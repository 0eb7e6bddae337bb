"""The time that `pepe train` was given, which Ctrl-C cuts short."""

import logging
import signal
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

logger = logging.getLogger(__name__)


class Clock:
    def __init__(self, minutes: float) -> None:
        self.budget = 60 * minutes
        self.interrupted = False
        self.on_interrupt: Callable[[], None] = lambda: None
        self._start, self._reserved = time.monotonic(), 0.0

    @contextmanager
    def catching_ctrl_c(self) -> Iterator[None]:
        """Let the first Ctrl-C ask for an early end. The second raises KeyboardInterrupt."""

        def interrupt(*_: object) -> None:
            signal.signal(signal.SIGINT, signal.default_int_handler)
            self.interrupted = True
            self.on_interrupt()
            logger.info("Finishing with the best checkpoint. Press Ctrl-C again to abandon it.")

        previous = signal.signal(signal.SIGINT, interrupt)
        try:
            yield
        finally:
            signal.signal(signal.SIGINT, previous)

    def reserve(self, seconds: float) -> None:
        """Keep some time back for the end."""
        self._reserved += seconds

    @property
    def left(self) -> float:
        return self.budget - self._reserved - (time.monotonic() - self._start)

    def __str__(self) -> str:
        spent, budget = (
            divmod(round(seconds), 60) for seconds in (time.monotonic() - self._start, self.budget)
        )
        return "[{}:{:02} of {}:{:02}]".format(*spent, *budget)
