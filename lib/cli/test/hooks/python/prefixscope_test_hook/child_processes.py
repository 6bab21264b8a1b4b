"""Keeps the hooks and the proxy in every program that the agent starts, even one that gets an environment of its own."""

from __future__ import annotations

import functools
import os
from typing import Any

from .after_import import patch_after_import
from .run import Run

# The place of `env` among the arguments of `Popen`.
_ENV_POSITION = 10


def _patch_subprocess(run: Run, subprocess: Any) -> None:
    start = subprocess.Popen.__init__

    @functools.wraps(start)
    def start_sealed(self: Any, *args: Any, **kwargs: Any) -> None:
        if len(args) <= _ENV_POSITION:
            env = kwargs.get("env")
            kwargs["env"] = run.seal_environment(os.environ if env is None else env)
        start(self, *args, **kwargs)

    subprocess.Popen.__init__ = start_sealed


def _patch_exec(run: Run, os_module: Any) -> None:
    """Launchers such as `opentelemetry-instrument` put their own `sitecustomize` first, and then replace themselves."""
    execve = os_module.execve
    os_module.execve = lambda path, argv, env: execve(path, argv, run.seal_environment(env))
    os_module.execv = lambda path, argv: execve(path, argv, run.seal_environment(os.environ))


def seal_child_processes(run: Run) -> None:
    _patch_exec(run, os)
    patch_after_import({"subprocess": functools.partial(_patch_subprocess, run)})
