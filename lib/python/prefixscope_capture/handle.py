"""`capture`, and the handle that it returns."""

import gc
import os
import threading
import time
from collections.abc import Callable, Iterable
from typing import NamedTuple

from .capture_log import CaptureLog, SessionOption
from .hooks.install import install_hooks
from .options import read_dashboard, read_labels, read_path, read_queue_size
from .process import process
from .shared_lock import shared
from .warner import Warner

_FLUSH_SECONDS = 10


class Flushed(NamedTuple):
    dropped: int
    """The calls dropped since `capture`. A call that both the file and the dashboard failed to take counts twice."""
    waiting: int
    """The calls that were still open, or not yet uploaded, when the wait ended."""


class Capture:
    """A running capture. It goes on without a reference to it. A `with` or `async with` block stops it at its end."""

    def __init__(self, log: CaptureLog) -> None:
        self._log = log

    def count_other_vendor_calls(self) -> int:
        """Returns how many calls went to other vendors' models. Nothing else is kept of them."""
        return self._log.sorter.other_vendor_calls

    def flush(self, timeout: float = _FLUSH_SECONDS) -> Flushed:
        """Waits until the calls made so far are written and uploaded, for `timeout` seconds at most. Never raises.

        It does not wait for a call that this thread has left open, since nothing would read that call's reply meanwhile.
        """
        seconds = min(timeout, threading.TIMEOUT_MAX)
        deadline = time.monotonic() + seconds
        calls = process.list_open_calls(self._log)
        awaited = [call for call in calls if call.thread_id != threading.get_ident()]
        if awaited:
            # The calls that have ended are sent meanwhile.
            self._start_flush()
            with shared.condition:
                shared.condition.wait_for(lambda: not any(map(process.is_open, awaited)), seconds)
        is_uploaded = self._start_flush()
        with shared.condition:
            shared.condition.wait_for(is_uploaded, deadline - time.monotonic())

        waiting = sum(map(process.is_open, calls))
        if self._log.queue and not is_uploaded():
            waiting += self._log.queue.count_waiting_calls()
        if waiting:
            subject = "1 call is" if waiting == 1 else f"{waiting} calls are"
            self._log.warner.warn(f"After `flush`, {subject} still open or not uploaded yet.")
        return Flushed(self._log.warner.dropped_calls, waiting)

    def stop(self, timeout: float = _FLUSH_SECONDS) -> Flushed:
        """Logs no further calls, and flushes. A call that is still open is logged when it ends."""
        self._deactivate()
        return self._flush_and_release(timeout)

    async def aflush(self, timeout: float = _FLUSH_SECONDS) -> Flushed:
        """Like `flush`, without blocking asyncio's event loop. It also waits for the open calls of that loop."""
        import asyncio

        return await asyncio.to_thread(self.flush, timeout)

    async def astop(self, timeout: float = _FLUSH_SECONDS) -> Flushed:
        """Like `stop`, without blocking asyncio's event loop."""
        import asyncio

        # On the loop's own thread, because collecting an async generator elsewhere races with the loop that closes it.
        self._deactivate()
        return await asyncio.to_thread(self._flush_and_release, timeout)

    def __enter__(self) -> "Capture":
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()

    async def __aenter__(self) -> "Capture":
        return self

    async def __aexit__(self, *_: object) -> None:
        await self.astop()

    def _deactivate(self) -> None:
        process.deactivate(self._log)
        if process.list_open_calls(self._log):
            # An SDK's stream refers to itself, so one that was dropped half read ends only when it is collected.
            gc.collect()

    def _flush_and_release(self, timeout: float) -> Flushed:
        flushed = self.flush(timeout)
        if flushed == (0, 0):
            process.release(self._log)
        return flushed

    def _start_flush(self) -> Callable[[], bool]:
        """Returns a test of whether the calls that have ended by now have left the upload queue."""
        if self._log.file:
            self._log.file.write_gap_lines()
        return self._log.queue.start_flush() if self._log.queue else lambda: True


def capture(
    file: str | os.PathLike[str] | None = None,
    *,
    url: str | None = None,
    token: str | None = None,
    tags: Iterable[str] | None = None,
    session: SessionOption = None,
    service: str | None = None,
    release: str | None = None,
    max_queue_mb: float | None = None,
    on_warning: Callable[[str], object] | None = None,
) -> Capture:
    """Logs every call to Claude that this process makes through httpx, httpx2 or botocore, in any thread or task.

    That includes Claude behind a gateway's `/chat/completions`. Calls to other vendors are counted and not kept.
    Clients may be made, and their modules imported, before or after. A failure to log is a warning, and never fails an API call.
    If a running capture has the same file or dashboard, the new one takes that destination over until it stops.

    Args:
        file: A log file to append to.
        url: The address of a dashboard to send calls to.
        token: An API token, which a dashboard in team mode requires.
        tags: Tags for the sessions on the dashboard.
        session: The id of the calls' session, or a function that returns the id at the start of each call. The function runs in
            the caller's context, so it can read a `ContextVar`.
        service: The name of the program that makes the calls.
        release: The version of that program.
        max_queue_mb: The size of the upload queue; 32 by default. Calls that do not fit are not sent to the dashboard. If this
            option is set, a single call that is larger is not written to the file either.
        on_warning: Receives warnings, on any thread, in place of the logger `prefixscope_capture`.
    """
    warner = Warner(on_warning)
    if not file and not url:
        warner.warn("Nothing is logged, because neither `file` nor `url` is set.")
    labels = read_labels(tags, service, release, warner)
    path = read_path(file, warner)
    dashboard = read_dashboard(url, token, labels, warner)
    log = CaptureLog(path, dashboard, labels, session, read_queue_size(max_queue_mb, warner), warner)
    if log.destinations:
        process.activate(log)
        install_hooks()
    return Capture(log)
