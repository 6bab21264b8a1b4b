"""An API call from its start until it is logged.

An agent may exit the moment that it sees a reply, for example by raising on a 400. So a call is logged synchronously, before its
caller can see the last chunk of a stream, the end of a body or an error. No method here raises an error of its own.
"""

import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial

from .call_sorter import EARLIER_CALLS_LOST, EndedCall
from .capture_log import CaptureLog, Destination
from .json_text import encode_json
from .log_line import RequestCopy, build_note, format_call, format_log_line
from .lost_calls import format_gap_line
from .model_calls import UNREADABLE_ROUTES
from .reply_copy import ReplyCopy
from .shared_lock import shared
from .upload_queue import MB, UploadQueue

# How long a 400 is held back until it is uploaded. It is often the very call that the log is kept for.
_REJECTION_WAIT_SECONDS = 0.5
_POLL_SECONDS = 0.01


@dataclass
class Recipient:
    """A capture that gets a call."""

    log: CaptureLog
    destinations: list[Destination]
    session: str | None = None
    # Why the capture cannot log the call, should it be Claude's.
    fault: str | None = None

    def drop_call(self, reason: str, body: bytes | None) -> None:
        """`reason` is a whole sentence for the user."""
        # The session id and the signatures in the body tell an import which conversation lacks the call.
        call_text = encode_json({"session": self.session}) + (body or b"")
        for destination in self.destinations:
            destination.add_gap(call_text)
        self.log.warner.count_unusable(1, reason)

    def drop_earlier_calls(self, calls: int) -> None:
        for destination in self.destinations:
            destination.add_gap(format_gap_line(calls, []))
        self.log.warner.count_unusable(calls, EARLIER_CALLS_LOST)


class OpenCall:
    def __init__(
        self,
        request: RequestCopy,
        recipients: list[Recipient],
        on_close: Callable[["OpenCall"], None],
        upload_wait_seconds: float,
    ) -> None:
        """`upload_wait_seconds` is how long the caller is held back after any reply, until the dashboard has the call."""
        self.recipients = recipients
        self.thread_id = threading.get_ident()
        self.has_ended = False
        self._request = request
        self._on_close = on_close
        self._upload_wait_seconds = upload_wait_seconds
        self._started_at = time.time()
        self._reply: ReplyCopy | None = None
        self._max_reply_bytes = max(recipient.log.max_call_bytes for recipient in recipients)
        self._is_log_current = False
        # Whether the call is known to be Claude's, and so has a line or a gap in the log.
        self._is_kept = False
        self._warning: str | None = None

    @property
    def needs_reply(self) -> bool:
        """On the other routes, the request alone decides."""
        return self._request.route not in ("unknown", "batch")

    def begin_reply(self, reply: ReplyCopy) -> None:
        self._reply = reply
        self._is_log_current = False
        if reply.status == 400:
            self._upload_wait_seconds = max(self._upload_wait_seconds, _REJECTION_WAIT_SECONDS)

    def receive(self, chunk: bytes) -> None:
        """Takes the next chunk of the reply, before the caller sees it."""
        reply = self._reply
        if self.has_ended or reply is None or not chunk:
            return
        self._is_log_current = False
        try:
            is_over = reply.add(chunk) or len(reply.body) > self._max_reply_bytes
        except Exception:
            # The chunk cannot be decompressed. The caller's client will find the same, and raise its own error.
            is_over = True
        if is_over:
            self.end()

    def end(self) -> None:
        """Notes that no more of the reply will come, and logs the call unless that is done."""
        # After the exit handlers, a frozen thread may hold the lock for ever.
        if not self.has_ended and not sys.is_finalizing():
            self.has_ended = True
            self.log_as_it_stands()
            # An agent may keep its responses, which refer to this object.
            self._reply = None

    def forget(self) -> None:
        """Ends the call without logging it."""
        self._is_log_current = True
        self.has_ended = True
        self._on_close(self)

    def log_as_it_stands(self) -> None:
        """If the reply goes on after all, the call is logged again, and an import keeps the fuller line."""
        with shared.condition:
            if self._is_log_current:
                return
            self._is_log_current = True
        try:
            for recipient in self.recipients:
                self._sort(recipient)
        finally:
            self._on_close(self)

    def end_without_reply(self, error: Exception) -> None:
        self._warning = f"A call was logged without its reply, because copying the reply failed with {type(error).__name__}."
        self.end()

    def wait_for_upload(self) -> None:
        """Holds the caller back if its process is likely to be killed before the next upload."""
        if upload := self._start_urgent_upload():
            is_over, seconds = upload
            with shared.condition:
                shared.condition.wait_for(is_over, seconds)

    async def await_upload(self) -> None:
        """Like `wait_for_upload`, without blocking the event loop. Under Trio the upload starts, but nothing waits for it."""
        if not (upload := self._start_urgent_upload()):
            return
        import asyncio

        try:
            asyncio.get_running_loop()
        except RuntimeError:
            return
        is_over, seconds = upload
        for _ in range(round(seconds / _POLL_SECONDS)):
            if is_over():
                return
            await asyncio.sleep(_POLL_SECONDS)

    def _start_urgent_upload(self) -> tuple[Callable[[], bool], float] | None:
        """Returns a test of whether the upload is over, and how long to wait for that. Returns None from the second time on."""
        if not self.has_ended or not self._is_kept or not self._upload_wait_seconds:
            return None
        seconds, self._upload_wait_seconds = self._upload_wait_seconds, 0
        destinations = [destination for recipient in self.recipients for destination in recipient.destinations]
        tests = [queue.start_attempt() for queue in destinations if isinstance(queue, UploadQueue)]
        return lambda: all(is_over() for is_over in tests), seconds

    def _sort(self, recipient: Recipient) -> None:
        request, reply = self._request, self._reply
        keep = partial(self._deliver, recipient, reply)
        if request.route == "messages":
            keep()
            return
        call = EndedCall(request.url, request.route, request.body or b"", bytes(reply.body) if reply else b"", keep)
        recipient.log.sorter.sort(call, recipient.drop_earlier_calls)

    def _deliver(self, recipient: Recipient, reply: ReplyCopy | None) -> None:
        self._is_kept = True
        request, body, log = self._request, self._request.body, recipient.log
        if fault := request.fault or UNREADABLE_ROUTES.get(request.route) or recipient.fault:
            recipient.drop_call(fault, body)
            return
        if body is None:
            recipient.drop_call("A request's body is a stream, which cannot be copied. Pass it as bytes.", None)
            return
        if len(body) + (len(reply.body) if reply else 0) > log.max_call_bytes:
            recipient.drop_call(f"A call is larger than the limit of {log.max_call_bytes / MB:g} MB. Raise `max_queue_mb`.", body)
            return
        if self._warning:
            log.warner.warn_once(self._warning)
        try:
            note = build_note(request.route, log.labels)
            line = format_log_line(format_call(request, body, reply), self._started_at, recipient.session, note)
            for destination in recipient.destinations:
                destination.add(line)
        except ValueError:
            recipient.drop_call("A request's body is not a JSON object. Send JSON, as it is or with gzip.", body)
        except BaseException as error:
            recipient.drop_call(f"Logging a call failed with {type(error).__name__}.", body)
            # Ctrl-C, and the exit that a signal handler asks for, are the agent's.
            if not isinstance(error, Exception):
                raise
