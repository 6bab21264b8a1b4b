"""The settings of one `capture`, and the file and the upload queue that its lines go to."""

import os
from collections.abc import Callable

from .call_sorter import CallSorter
from .dashboard import Dashboard
from .log_file import LogFile
from .options import Labels
from .upload_queue import MB, UploadQueue
from .warner import Warner

SessionOption = str | Callable[[], str | None] | None
Destination = LogFile | UploadQueue

_DEFAULT_QUEUE_MB = 32
# The default of `PREFIXSCOPE_MAX_RECORD_MB`. An import would refuse a file that has a longer line.
_MAX_LINE_MB = 128


class CaptureLog:
    def __init__(
        self,
        path: str | None,
        dashboard: Dashboard | None,
        labels: Labels,
        session: SessionOption,
        max_queue_mb: float | None,
        warner: Warner,
    ) -> None:
        self.labels = labels
        self.warner = warner
        self.sorter = CallSorter()
        # A call whose request and reply together are larger is dropped.
        self.max_call_bytes = (max_queue_mb or (_MAX_LINE_MB if path else _DEFAULT_QUEUE_MB)) * MB
        self._path = path
        self._dashboard = dashboard
        self._session = session
        self._max_queue_bytes = (max_queue_mb or _DEFAULT_QUEUE_MB) * MB
        self.open_destinations()

    def open_destinations(self) -> None:
        """A forked child calls this again, because the lines that were waiting are its parent's to deliver."""
        self.file: LogFile | None = None
        self.queue: UploadQueue | None = None
        # The keys are the same for two captures that name the same file or dashboard.
        self.destinations: dict[str, Destination] = {}
        if self._path:
            self.file = LogFile(self._path, self.warner)
            self.destinations[os.path.realpath(self._path)] = self.file
        if self._dashboard:
            self.queue = UploadQueue(self._dashboard, self._max_queue_bytes, self.warner)
            self.destinations[self._dashboard.upload_url] = self.queue

    def read_session(self) -> str | None:
        """Raises whatever the agent's `session` function raises."""
        session = self._session() if callable(self._session) else self._session
        return None if session is None else str(session)
