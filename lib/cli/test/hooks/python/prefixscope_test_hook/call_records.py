"""Records who made each call to the simulator: its stack, and the test that is running."""

from __future__ import annotations

import functools
import itertools
import json
import os
import re

# Taken now, because the agent's tests may replace them with mocks.
from os import close, getpid, write
from os import open as open_file
from typing import Any

from .after_import import patch_after_import
from .stack import capture_frames, follow_tasks_and_threads


class CallRecords:
    def __init__(self, folder: str) -> None:
        self._folder = folder
        self._prefix = os.urandom(8).hex()
        self._counter = itertools.count()
        self._unittest_case: Any = None

    def start(self) -> None:
        follow_tasks_and_threads()
        patch_after_import({"unittest.result": self._patch_unittest})

    def record_call(self) -> str | None:
        """Returns the value for `CALL_HEADER`, or None if the record could not be written."""
        # A forked process has the same prefix and counter.
        call_id = f"{self._prefix}-{getpid()}-{next(self._counter)}"
        try:
            frames = [{"file": file, "line": line} for file, line in capture_frames()]
            record = json.dumps({"testName": self._find_test_name(), "frames": frames})
            descriptor = open_file(os.path.join(self._folder, call_id), os.O_WRONLY | os.O_CREAT, 0o600)
            try:
                write(descriptor, record.encode())
            finally:
                close(descriptor)
        except Exception:
            # The record is only a hint, so the call goes on without it.
            return None
        return call_id

    def _find_test_name(self) -> str | None:
        # pytest sets this to "tests/test_agent.py::test_refund (call)", which a test's child processes inherit.
        pytest_name = os.environ.get("PYTEST_CURRENT_TEST")
        if pytest_name:
            return re.sub(r" \((setup|call|teardown)\)$", "", pytest_name)
        return None if self._unittest_case is None else str(self._unittest_case.id())

    def _patch_unittest(self, result: Any) -> None:
        start, stop = result.TestResult.startTest, result.TestResult.stopTest

        @functools.wraps(start)
        def start_test(test_result: Any, test: Any) -> None:
            self._unittest_case = test
            start(test_result, test)

        @functools.wraps(stop)
        def stop_test(test_result: Any, test: Any) -> None:
            self._unittest_case = None
            stop(test_result, test)

        result.TestResult.startTest = start_test
        result.TestResult.stopTest = stop_test
