"""Moves the clock that the agent reads through `time` and `datetime`. Monotonic clocks and sleeps stay real.

Some code must keep the real time: AWS refuses a request that is signed three days ahead, and a test runner would take a jump for
a slow test. So the clock depends on who reads it. If such code does put the date into a prompt, the prompt holds the real date,
and the run does not pass.
"""

from __future__ import annotations

import contextlib
import datetime
import functools
import gc
import os
import re
import sys
import time
from collections.abc import Callable
from types import FrameType
from typing import Any

# Packages that sign requests, check tokens, expire connections, export telemetry or time tests.
_REAL_TIME_MODULE = re.compile(
    r"(aiobotocore|boto3|botocore|s3transfer|azure|msal|google\.(api_core|auth|cloud|oauth2)|grpc|jwt|http|urllib3|litellm"
    r"|logging|opentelemetry|sentry_sdk|prefixscope_capture|_pytest|xdist)(\.|$)"
)


class _Clock:
    def __init__(self, clock_file: str, step_seconds: int) -> None:
        self._clock_file = clock_file
        self._step_seconds = step_seconds
        self._steps = 0
        self._stat = os.stat
        self._read_real_ns = time.time_ns

    def read_ns(self) -> int:
        """Returns the time for the first caller outside this module."""
        caller: FrameType | None = sys._getframe()
        while caller and caller.f_globals is globals():
            caller = caller.f_back
        if caller and _REAL_TIME_MODULE.match(str(caller.f_globals.get("__name__"))):
            return self._read_real_ns()
        # A process that outlives the run keeps the last time, so that its clock does not go back.
        with contextlib.suppress(OSError):
            self._steps = self._stat(self._clock_file).st_size
        return self._read_real_ns() + self._steps * self._step_seconds * 10**9

    def read(self) -> float:
        return self.read_ns() / 10**9


class _TimeFunction:
    """Behaves like a built-in. A plain function would become a method in `class Formatter: converter = time.localtime`."""

    def __init__(self, name: str, function: Callable[..., Any]) -> None:
        functools.update_wrapper(self, getattr(time, name))
        self._name = name
        self._function = function

    def __call__(self, *args: Any) -> Any:
        return self._function(*args)

    def __reduce__(self) -> str:
        return self._name


def _replace_time_functions(clock: _Clock) -> None:
    localtime, gmtime, ctime, asctime, strftime = time.localtime, time.gmtime, time.ctime, time.asctime, time.strftime

    def or_now(seconds: float | None) -> float:
        return clock.read() if seconds is None else seconds

    replacements: dict[str, Callable[..., Any]] = {
        "time": clock.read,
        "time_ns": clock.read_ns,
        "localtime": lambda seconds=None: localtime(or_now(seconds)),
        "gmtime": lambda seconds=None: gmtime(or_now(seconds)),
        "ctime": lambda seconds=None: ctime(or_now(seconds)),
        "asctime": lambda moment=None: asctime(moment or localtime(clock.read())),
        "strftime": lambda pattern, moment=None: strftime(pattern, moment or localtime(clock.read())),
    }
    for name, function in replacements.items():
        setattr(time, name, _TimeFunction(name, function))


def _replace_datetime_methods(clock: _Clock) -> None:
    """Changes the built-in classes themselves. Subclasses would upset pydantic, pandas, pickle and database drivers."""

    def today(cls: Any) -> Any:
        return cls.fromtimestamp(clock.read())

    def now(cls: Any, tz: datetime.tzinfo | None = None) -> Any:
        return cls.fromtimestamp(clock.read(), tz)

    def utcnow(cls: Any) -> Any:
        return now(cls, datetime.timezone.utc).replace(tzinfo=None)

    methods: list[tuple[type, Callable[..., Any]]] = [
        (datetime.date, today),
        (datetime.datetime, now),
        (datetime.datetime, utcnow),
    ]
    for owner, method in methods:
        # A built-in class refuses `setattr`. The garbage collector gives the dictionary behind its read-only `__dict__`.
        attributes = gc.get_referents(owner.__dict__)[0]
        attributes[method.__name__] = classmethod(method)
    # Python caches which method a name leads to.
    clear_caches = getattr(sys, "_clear_internal_caches", None) or sys._clear_type_cache
    clear_caches()


def move_clock(clock_file: str, step_seconds: int) -> None:
    clock = _Clock(clock_file, step_seconds)
    _replace_time_functions(clock)
    if sys.implementation.name == "cpython":
        _replace_datetime_methods(clock)
