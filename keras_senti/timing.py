"""Measuring elapsed time."""

import time
from typing import Self


class Timer:
    """A wall-clock timer that starts when it is constructed, and stops at the end of a `with` block.

    >>> with Timer() as timer:
    ...     total = sum(range(1000))
    >>> timer.seconds > 0
    True
    """

    def __init__(self) -> None:
        self._start_time = time.perf_counter()
        self._stop_time: float | None = None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *exception_info: object) -> None:
        self._stop_time = time.perf_counter()

    @property
    def seconds(self) -> float:
        """The elapsed time. It is never zero, so a rate can be computed from it."""
        return max((self._stop_time or time.perf_counter()) - self._start_time, 1e-9)
