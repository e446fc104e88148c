"""How long work reports on itself."""

from collections.abc import Callable

Progress = Callable[[float, str], None]
"""Takes the share done (0 to 1) and what is happening. It raises when the work is cancelled."""


def silent(share: float, message: str) -> None:
    """The `Progress` of a caller who is not watching."""


def part(progress: Progress, start: float, end: float) -> Progress:
    """Progress for one step that fills `start` to `end` of the whole."""
    return lambda share, message: progress(start + share * (end - start), message)
