"""The log file.

Each line is appended at once, so there is no queue to overflow, and the line is in the file however the process ends. The file is
opened anew for each line, so that it can be rotated, and so that forked processes share no descriptor.
"""

import os
import stat
import sys
import time
from contextlib import suppress

from .lost_calls import LostCalls
from .shared_lock import shared
from .warner import Warner

_OPEN_FLAGS = os.O_RDWR | os.O_APPEND | os.O_CREAT | getattr(os, "O_NONBLOCK", 0) | getattr(os, "O_BINARY", 0)
_OWNER_ONLY = 0o600
_POLL_SECONDS = 0.001
# How long a write waits for the reader of a full pipe, or for another process that is writing.
_MAX_POLLS = 1000

if sys.platform == "win32":

    def _try_to_lock(descriptor: int) -> bool:
        return True

    def _unlock(descriptor: int) -> None:
        pass

else:
    import fcntl

    def _try_to_lock(descriptor: int) -> bool:
        """Returns False if another process holds the file's lock. A file system without locks gives True."""
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except OSError as error:
            return not isinstance(error, BlockingIOError)
        return True

    def _unlock(descriptor: int) -> None:
        # Closing would not release the lock if another thread has forked meanwhile.
        with suppress(OSError):
            fcntl.flock(descriptor, fcntl.LOCK_UN)


class LogFile:
    def __init__(self, path: str, warner: Warner) -> None:
        self._path = path
        self._warner = warner
        self._lost_calls = LostCalls()
        self._is_pipe_stuck = False
        self._is_lock_stuck = False

    def add(self, line: bytes) -> None:
        self.write_gap_lines()
        try:
            self._append(line)
        except OSError as error:
            self.add_gap(line)
            self._warner.count_drop(1, f"Cannot write to {self._path} ({error.strerror}).")

    def add_gap(self, call_text: bytes) -> None:
        """Notes in the file that a call is missing. `call_text` is whatever text of the call is available."""
        with shared.condition:
            self._lost_calls.add(call_text)
            self.write_gap_lines()

    def write_gap_lines(self) -> None:
        """Gap lines that cannot be written are kept for the next attempt."""
        with shared.condition:
            lines = self._lost_calls.take_gap_lines()
            try:
                if lines:
                    self._append(b"".join(lines))
            except OSError:
                self._lost_calls.add(*lines)

    def _append(self, lines: bytes) -> None:
        with shared.condition:
            descriptor = os.open(self._path, _OPEN_FLAGS, _OWNER_ONLY)
            try:
                self._wait_for_lock(descriptor)
                # A line that a crash or a full disk cut off is ended first, or it would spoil the new line too.
                unwritten = memoryview(b"\n" + lines if self._is_last_line_cut_off(descriptor) else lines)
                while unwritten:
                    unwritten = unwritten[self._write(descriptor, unwritten) :]
            finally:
                _unlock(descriptor)
                os.close(descriptor)

    def _wait_for_lock(self, descriptor: int) -> None:
        """Keeps processes from interleaving their lines in a pipe, and from taking a line that is being written for a cut one.

        A process that is suspended with the lock delays one call by a second. Lines are then written without the lock.
        """
        for _ in range(_MAX_POLLS):
            if _try_to_lock(descriptor):
                self._is_lock_stuck = False
                return
            if self._is_lock_stuck:
                return
            time.sleep(_POLL_SECONDS)
        self._is_lock_stuck = True

    def _is_last_line_cut_off(self, descriptor: int) -> bool:
        status = os.fstat(descriptor)
        if not stat.S_ISREG(status.st_mode) or status.st_size == 0:
            return self._is_pipe_stuck
        os.lseek(descriptor, status.st_size - 1, os.SEEK_SET)
        return os.read(descriptor, 1) != b"\n"

    def _write(self, descriptor: int, data: memoryview) -> int:
        """Returns how many bytes were written.

        The path can be a pipe, such as `/dev/stdout`. A pipe that nobody reads delays one API call by a second. After that, lines
        are dropped without a wait until the pipe has room again.
        """
        polls = 0
        while True:
            try:
                written = os.write(descriptor, data)
            except BlockingIOError:
                polls += 1
                self._is_pipe_stuck = self._is_pipe_stuck or polls > _MAX_POLLS
                if self._is_pipe_stuck:
                    raise
                time.sleep(_POLL_SECONDS)
            else:
                self._is_pipe_stuck = False
                return written
