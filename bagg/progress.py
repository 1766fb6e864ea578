"""Progress travels as log records, so the library prints nothing and the command line can draw bars."""

import logging
from collections.abc import Callable
from typing import NamedTuple

log = logging.getLogger(__name__)

Tracker = Callable[[str, int], Callable[[int], None]]


class Progress(NamedTuple):
    work: str
    done: int
    total: int


def tracker(work: str, total: int) -> Callable[[int], None]:
    """Announce some work, and return the function that reports further units of it as done."""
    done = 0

    def advance(units: int) -> None:
        nonlocal done
        done += units
        log.debug("%s: %d of %d", work, done, total, extra={"progress": Progress(work, done, total)})

    advance(0)
    return advance
