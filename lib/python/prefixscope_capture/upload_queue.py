"""The queue of log lines that a background thread sends to a dashboard.

Problem: a dashboard can be slow or down for hours, and the agent's API calls must neither wait for it nor run out of memory. So
lines are sent in batches, retried with backoff, and dropped when the queue is full.

Example: the dashboard answers 503 and the queue has room for two calls. Calls 1 and 2 wait, and call 3 is dropped. When the
dashboard is back it gets 1 and 2, and then a gap line for 3, so that it does not report an incomplete session as healthy.

Invariants: lines are sent in order, one upload at a time. A line leaves the queue only when it is stored, or when a gap line
takes its place. The thread lives only while lines wait, so an idle process can fork safely.
"""

import threading
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress

from .dashboard import Dashboard, RetryableError, UploadError
from .lost_calls import LostCalls, count_calls
from .shared_lock import shared
from .warner import Warner

MB = 1024 * 1024
# How long a line waits for more lines to join its batch, unless it is flushed.
_BATCH_DELAY_SECONDS = 0.25
# A batch is larger only if a single line is.
_MAX_BATCH_BYTES = 8 * MB
_UPLOAD_TIMEOUT_SECONDS = 60
_FIRST_BACKOFF_SECONDS = 0.5
_MAX_BACKOFF_SECONDS = 15
_MAX_RETRY_AFTER_SECONDS = 300
# The last part of the wait at exit, which is reserved for sending gap lines if the calls themselves did not get through.
_GAP_LINES_AT_EXIT_SECONDS = 1


class Backoff:
    """The wait before the next attempt: 0.5 seconds, doubled after each failure in a row, and never less than `Retry-After`."""

    def __init__(self, error: RetryableError, previous: "Backoff | None") -> None:
        doubled = 2 * previous.delay_seconds if previous else _FIRST_BACKOFF_SECONDS
        self.delay_seconds: float = _MAX_BACKOFF_SECONDS if error.has_timed_out else min(_MAX_BACKOFF_SECONDS, doubled)
        self.retry_after_seconds = min(_MAX_RETRY_AFTER_SECONDS, error.retry_after_seconds)
        self.has_timed_out = error.has_timed_out
        # A flush skips the delay. The exit cannot wait for `Retry-After` either.
        self.skips_delay = False
        self.skips_retry_after = False

    def wait(self) -> None:
        shared.condition.wait_for(lambda: self.skips_retry_after, self.retry_after_seconds)
        shared.condition.wait_for(lambda: self.skips_delay, self.delay_seconds - self.retry_after_seconds)


class UploadQueue:
    def __init__(self, dashboard: Dashboard, max_bytes: float, warner: Warner) -> None:
        self._dashboard = dashboard
        self._max_bytes = max_bytes
        self._warner = warner
        # Includes the batch that is being uploaded.
        self._lines: deque[bytes] = deque()
        self._bytes = 0
        self._lost_calls = LostCalls()
        # How many lines have ever left the queue, stored or dropped, and how many a flush is waiting for.
        self._removed_lines = 0
        self._flush_target = 0
        self._has_sender = False
        self._running_batch: list[bytes] | None = None
        # None unless the latest upload failed with a retryable error.
        self._backoff: Backoff | None = None
        self._has_given_up = False

    def count_waiting_calls(self) -> int:
        with shared.condition:
            return count_calls(list(self._lines))

    def add(self, line: bytes) -> None:
        """A full queue drops the new line and not the oldest, since a conversation's start can be analysed without its end."""
        with shared.condition:
            has_room = self._bytes + len(line) <= self._max_bytes
            if has_room:
                if not self._lines:
                    self._enqueue_gap_lines()
                self._enqueue(line)
        if has_room:
            self._start_thread()
            return
        fault = "A call is larger than the whole upload queue" if len(line) > self._max_bytes else "The upload queue is full"
        self.add_gap(line)
        self._warner.count_drop(1, f"{fault} ({self._max_bytes / MB:g} MB).")

    def add_gap(self, call_text: bytes) -> None:
        """Tells the dashboard that a call is missing. `call_text` is whatever text of the call is available."""
        with shared.condition:
            self._lost_calls.add(call_text)
            if not self._lines:
                self._enqueue_gap_lines()
        self._start_thread()

    def start_flush(self) -> Callable[[], bool]:
        """Sends the waiting lines as soon as the server allows. Returns a test of whether all of them are stored or dropped."""
        with shared.condition:
            self._enqueue_gap_lines()
            target = self._flush_target = self._removed_lines + len(self._lines)
            if self._backoff:
                self._backoff.skips_delay = True
            shared.condition.notify_all()
        self._start_thread()
        return lambda: self._removed_lines >= target

    def start_attempt(self) -> Callable[[], bool]:
        """Like `start_flush`, for a caller that must not wait for a dashboard that is down. The test also passes on a failure."""
        is_flushed = self.start_flush()
        return lambda: is_flushed() or self._backoff is not None

    def finish(self, deadline: float) -> None:
        """Makes a last attempt for a process that is exiting. `deadline` is a time of `time.monotonic`."""
        with shared.condition:
            backoff = self._backoff
            is_hanging = self._has_given_up or (backoff is not None and backoff.has_timed_out)
            if backoff:
                backoff.skips_retry_after = True
        if not is_hanging:
            self._send_before_exit(backoff, deadline - _GAP_LINES_AT_EXIT_SECONDS)
        with shared.condition:
            self._running_batch = None
            lines = self._dequeue(len(self._lines))
            self._lost_calls.add(*lines)
            gap_lines = self._lost_calls.take_gap_lines() if lines else []
        if not lines:
            return
        self._has_given_up = True
        # Gap lines are much smaller than the calls, so they may still get through.
        seconds = min(_GAP_LINES_AT_EXIT_SECONDS, deadline - time.monotonic())
        if not is_hanging and self._dashboard.is_reachable and seconds > 0:
            with suppress(UploadError):
                self._dashboard.upload(gap_lines, seconds)
        if calls := count_calls(lines):
            self._warner.count_drop(calls, f"The process ended before the last calls reached {self._dashboard.origin}.")

    def _send_before_exit(self, earlier_backoff: Backoff | None, deadline: float) -> None:
        def is_over() -> bool:
            return not self._lines or self._backoff not in (None, earlier_backoff)

        self.start_flush()
        # Python 3.12 starts no thread during an exit, so this thread may have to do the sending.
        if self._claim_sending():
            while not is_over() and (seconds := deadline - time.monotonic()) > 0:
                self._upload_batch(seconds)
            self._has_sender = False
            return
        with shared.condition:
            shared.condition.wait_for(is_over, deadline - time.monotonic())

    def _enqueue_gap_lines(self) -> None:
        for line in self._lost_calls.take_gap_lines():
            self._enqueue(line)

    def _enqueue(self, line: bytes) -> None:
        self._lines.append(line)
        self._bytes += len(line)
        if self._is_batch_due():
            shared.condition.notify_all()

    def _dequeue(self, count: int) -> list[bytes]:
        lines = [self._lines.popleft() for _ in range(count)]
        removed_bytes = sum(map(len, lines))
        self._bytes -= removed_bytes
        self._removed_lines += count
        return lines

    def _is_batch_due(self) -> bool:
        # A quarter of the queue counts as a full batch too, so that the batch delay is never what fills a small queue.
        return self._flush_target > self._removed_lines or self._bytes >= min(_MAX_BATCH_BYTES, self._max_bytes / 4)

    def _claim_sending(self) -> bool:
        """Returns True if lines wait and nobody is sending them. The caller is then the sender."""
        with shared.condition:
            if self._has_sender or not self._lines:
                return False
            self._has_sender = True
            return True

    def _start_thread(self) -> None:
        if not self._claim_sending():
            return
        try:
            threading.Thread(target=self._send_until_empty, name="prefixscope-upload", daemon=True).start()
        except RuntimeError:
            # The lines wait for the next call, a flush or the exit.
            self._has_sender = False

    def _send_until_empty(self) -> None:
        while True:
            with shared.condition:
                if not self._lines:
                    self._has_sender = False
                    return
                if self._backoff:
                    self._backoff.wait()
                else:
                    shared.condition.wait_for(self._is_batch_due, _BATCH_DELAY_SECONDS)
            self._upload_batch(_UPLOAD_TIMEOUT_SECONDS)

    def _peek_batch(self) -> list[bytes]:
        batch: list[bytes] = []
        size = 0
        for line in list(self._lines):
            size += len(line)
            if batch and size > _MAX_BATCH_BYTES:
                break
            batch.append(line)
        return batch

    def _upload_batch(self, timeout_seconds: float) -> None:
        with shared.condition:
            batch = self._running_batch = self._peek_batch()
        if not batch:
            return
        error = self._try_upload(batch, timeout_seconds)
        # The warning comes before a flush can return, so that the flush's count includes these calls.
        if isinstance(error, RetryableError):
            self._warner.warn_once(f"{error} The upload will be retried.")
        elif error and (calls := count_calls(batch)):
            self._warner.count_drop(calls, str(error))
        with shared.condition:
            # Otherwise `finish` has taken the lines.
            if self._running_batch is batch:
                self._settle_batch(batch, error)
            self._running_batch = None
            shared.condition.notify_all()

    def _try_upload(self, batch: list[bytes], timeout_seconds: float) -> UploadError | None:
        try:
            self._dashboard.upload(batch, timeout_seconds)
        except UploadError as error:
            return error
        except Exception as error:
            # A test's network guard, for example, raises an error of its own from `socket`.
            return UploadError(f"The upload to {self._dashboard.origin} failed with {type(error).__name__}.")
        return None

    def _settle_batch(self, batch: list[bytes], error: UploadError | None) -> None:
        if isinstance(error, RetryableError):
            self._backoff = Backoff(error, self._backoff)
            return
        self._backoff = None
        self._dequeue(len(batch))
        if error:
            # These gap lines wait for the next call or flush. A dashboard that has just answered 401 would refuse them too.
            self._lost_calls.add(*batch)
        else:
            self._enqueue_gap_lines()
