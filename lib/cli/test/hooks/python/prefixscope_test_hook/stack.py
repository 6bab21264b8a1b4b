"""Reads the stack of the code that is making a call.

Problem: a task or a pool's thread has a stack of its own. In `await asyncio.to_thread(client.converse, ...)`, that stack holds
only the library, and none of the agent's code. So each task and each piece of work keeps the stack that started it.

Invariant: only file names and line numbers are kept, so no frame and none of its variables lives longer than it would have.
"""

from __future__ import annotations

import _thread
import contextlib
import functools
import os
import sys
import weakref
from types import FrameType
from typing import Any

from .after_import import patch_after_import

# The twin of `MAX_FRAMES` in `contract.ts`.
MAX_FRAMES = 100

_RUNTIME_FOLDER = os.path.dirname(os.__file__) + os.sep
_HOOK_FOLDER = os.path.dirname(__file__) + os.sep

# For each task and each piece of a pool's work, the stack that started it.
_starters: weakref.WeakKeyDictionary[Any, list[tuple[str, int]]] = weakref.WeakKeyDictionary()
# This is `threading.local`. Importing `threading` before the agent does would upset gevent.
_running_work = _thread._local()


@functools.lru_cache(maxsize=4096)
def _resolve_file(name: str) -> str | None:
    """Returns None for the standard library, for this hook, and for code without a file, such as `<string>`."""
    is_installed = "site-packages" in name or "dist-packages" in name
    if name.startswith(("<", _HOOK_FOLDER)) or (name.startswith(_RUNTIME_FOLDER) and not is_installed):
        return None
    try:
        return os.path.abspath(name)
    except OSError:
        # The name is relative to a working directory that has been removed.
        return None


def _find_starter_frames() -> list[tuple[str, int]]:
    try:
        return _starters[sys.modules["asyncio"].current_task()]
    except (AttributeError, KeyError, RuntimeError, TypeError):
        # No task is running.
        return getattr(_running_work, "starter", [])


def capture_frames() -> list[tuple[str, int]]:
    """Returns files and lines, innermost first."""
    frames: list[tuple[str, int]] = []
    starter = _find_starter_frames()
    frame: FrameType | None = sys._getframe()
    while frame and len(frames) < MAX_FRAMES:
        # Beyond this step of the event loop lies whoever runs the loop, which says less than whoever started the task.
        if starter and frame.f_code.co_name == "_run" and frame.f_globals.get("__name__") == "asyncio.events":
            break
        file = _resolve_file(frame.f_code.co_filename)
        if file:
            frames.append((file, frame.f_lineno))
        frame = frame.f_back
    return (frames + starter)[:MAX_FRAMES]


def _patch_event_loop(base_events: Any) -> None:
    create = base_events.BaseEventLoop.create_task

    @functools.wraps(create)
    def create_task(*args: Any, **kwargs: Any) -> Any:
        task = create(*args, **kwargs)
        # A task factory may return an object that takes no weak reference.
        with contextlib.suppress(TypeError):
            _starters[task] = capture_frames()
        return task

    base_events.BaseEventLoop.create_task = create_task


def _patch_thread_pool(thread: Any) -> None:
    """Wrapping the submitted function would be simpler, but a pool of interpreters must be able to pickle it."""
    work_class = getattr(thread, "_WorkItem", None)
    if work_class is None:
        return
    initialise, run = work_class.__init__, work_class.run

    @functools.wraps(initialise)
    def initialise_with_starter(self: Any, *args: Any, **kwargs: Any) -> None:
        initialise(self, *args, **kwargs)
        _starters[self] = capture_frames()

    @functools.wraps(run)
    def run_with_starter(self: Any, *args: Any, **kwargs: Any) -> Any:
        _running_work.starter = _starters.pop(self, [])
        return run(self, *args, **kwargs)

    work_class.__init__ = initialise_with_starter
    work_class.run = run_with_starter


def follow_tasks_and_threads() -> None:
    patch_after_import({"asyncio.base_events": _patch_event_loop, "concurrent.futures.thread": _patch_thread_pool})
