"""What all captures of a process share: which of them get a call, and what happens at a fork and at the exit.

No signal is handled. A Python handler runs only between bytecodes of the main thread, so it could keep SIGTERM from ending a busy
process, and it would change what a server such as gunicorn decides.
"""

import atexit
import os
import sys
import time
from collections.abc import Callable
from contextlib import suppress

from .capture_log import CaptureLog
from .log_line import RequestCopy
from .open_call import OpenCall, Recipient
from .shared_lock import shared

_EXIT_WAIT_SECONDS = 3


def _is_pool_worker() -> bool:
    """Leaving `with multiprocessing.Pool()` kills the workers as soon as their last result is in, so they get no exit."""
    multiprocessing = sys.modules.get("multiprocessing.process")
    return multiprocessing is not None and "PoolWorker-" in multiprocessing.current_process().name


class _Process:
    def __init__(self) -> None:
        # Newest first. The tuple is replaced and never changed, so that a hook can read it without the lock.
        self.active_logs: tuple[CaptureLog, ...] = ()
        # Also the logs that were stopped with work left.
        self._unfinished_logs: set[CaptureLog] = set()
        self._open_calls: set[OpenCall] = set()
        self._is_exiting = False
        self._has_worker_exit = False

    def activate(self, log: CaptureLog) -> None:
        with shared.condition:
            self.active_logs = (log, *self.active_logs)
            self._unfinished_logs.add(log)

    def deactivate(self, log: CaptureLog) -> None:
        with shared.condition:
            self.active_logs = tuple(other for other in self.active_logs if other is not log)

    def release(self, log: CaptureLog) -> None:
        """Forgets a stopped log that has nothing left to deliver."""
        with shared.condition:
            self._unfinished_logs.discard(log)

    def list_open_calls(self, log: CaptureLog) -> list[OpenCall]:
        with shared.condition:
            return [call for call in list(self._open_calls) if any(recipient.log is log for recipient in call.recipients)]

    def is_open(self, call: OpenCall) -> bool:
        return call in self._open_calls

    def open_call(self, copy_request: Callable[[], RequestCopy | None]) -> OpenCall | None:
        """`copy_request` returns None for a request that is no call to a model. Returns None if nothing will be logged."""
        if not self.active_logs:
            return None
        try:
            request = copy_request()
        except Exception as error:
            for recipient in self._choose_recipients():
                recipient.drop_call(f"Copying a request failed with {type(error).__name__}.", None)
            return None
        if request is None:
            return None
        recipients = self._choose_recipients()
        if request.route == "other_vendor":
            for recipient in recipients:
                recipient.log.sorter.count_other_vendor_call()
            return None
        if not recipients:
            return None
        for recipient in recipients:
            _read_session(recipient)
        self._register_worker_exit()
        call = OpenCall(request, recipients, self._close_call, _EXIT_WAIT_SECONDS if _is_pool_worker() else 0)
        with shared.condition:
            self._open_calls.add(call)
        return call

    def finish(self) -> None:
        """Runs at the exit. Logs the open calls as far as they came, and gives the dashboards 3 seconds in all."""
        with shared.condition:
            calls = list(self._open_calls)
        for call in calls:
            call.log_as_it_stands()
        self._is_exiting = True
        self._finish_logs()

    def start_afresh_in_child(self) -> None:
        """A forked child inherits calls and lines that its parent will log."""
        self._is_exiting = False
        self._has_worker_exit = False
        for call in list(self._open_calls):
            call.forget()
        for log in list(self._unfinished_logs):
            log.warner.dropped_calls = 0
            log.sorter.forget_calls()
            log.open_destinations()

    def _choose_recipients(self) -> list[Recipient]:
        """Where several captures name one file or dashboard, only the newest writes to it, so no call is there twice."""
        taken: set[str] = set()
        recipients = []
        for log in self.active_logs:
            if destinations := [destination for key, destination in log.destinations.items() if key not in taken]:
                recipients.append(Recipient(log, destinations))
            taken.update(log.destinations)
        return recipients

    def _close_call(self, call: OpenCall) -> None:
        with shared.condition:
            self._open_calls.discard(call)
            shared.condition.notify_all()
        # An exit handler that runs after `finish` may make calls too.
        if self._is_exiting:
            self._finish_logs()

    def _finish_logs(self) -> None:
        deadline = time.monotonic() + _EXIT_WAIT_SECONDS
        with shared.condition:
            logs = list(self._unfinished_logs)
        for log in logs:
            if log.file:
                log.file.write_gap_lines()
            if log.queue:
                log.queue.start_flush()
        for log in logs:
            # An error here would be printed as the agent's.
            with suppress(Exception):
                if log.queue:
                    log.queue.finish(deadline)

    def _register_worker_exit(self) -> None:
        """A child of `multiprocessing` skips `atexit`. It also clears its finalizers as it starts, so this waits for a call."""
        multiprocessing = sys.modules.get("multiprocessing.process")
        if not self._has_worker_exit and multiprocessing and multiprocessing.parent_process():
            from multiprocessing.util import Finalize

            self._has_worker_exit = True
            Finalize(None, self.finish, exitpriority=0)


def _read_session(recipient: Recipient) -> None:
    try:
        recipient.session = recipient.log.read_session()
    except Exception as error:
        recipient.fault = f"The `session` function raised {type(error).__name__}. Catch it there."


process = _Process()

atexit.register(process.finish)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=process.start_afresh_in_child)
