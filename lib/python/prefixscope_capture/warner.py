"""Passes warnings on without repeating them for every call."""

import logging
from collections.abc import Callable
from contextlib import suppress

from .shared_lock import shared


def _log_warning(message: str) -> None:
    # `warnings.warn` would not do, since `-W error` turns it into an exception.
    logging.getLogger("prefixscope_capture").warning("%s", message)


class Warner:
    def __init__(self, listener: Callable[[str], object] | None) -> None:
        # A call that both the file and the dashboard failed to take counts twice.
        self.dropped_calls = 0
        self._listener = listener or _log_warning
        self._dropped_at_last_warning = 0
        self._reported: set[str] = set()

    def warn(self, message: str) -> None:
        # A listener that raises must not fail an API call.
        with suppress(Exception):
            self._listener(f"prefixscope_capture: {message}")

    def warn_once(self, message: str) -> None:
        with shared.condition:
            if message in self._reported:
                return
            self._reported.add(message)
        self.warn(message)

    def count_unusable(self, calls: int, reason: str) -> None:
        """For calls of a kind that cannot be logged. Warns once for each kind."""
        with shared.condition:
            self.dropped_calls += calls
        self.warn_once(f"{reason} Each such call leaves a gap in the log.")

    def count_drop(self, calls: int, reason: str) -> None:
        """For a file or a dashboard that fails. Warns at the first drop for each reason, and whenever the total has doubled."""
        with shared.condition:
            self.dropped_calls += calls
            total = self.dropped_calls
            if reason in self._reported and total < 2 * self._dropped_at_last_warning:
                return
            self._reported.add(reason)
            self._dropped_at_last_warning = total
        self.warn(f"{reason} So far, {total} {'call was' if total == 1 else 'calls were'} dropped from the log.")
