"""Runs inside the agent's Python processes under `prefixscope test`. It uses only the standard library of Python 3.8."""

from __future__ import annotations

from .child_processes import seal_child_processes
from .clock import move_clock
from .http_clients import redirect_http_clients
from .run import load_run
from .sdk_settings import prefer_settings_in_code
from .sockets import refuse_provider_sockets


def install() -> None:
    run = load_run()
    if run is None:
        return
    run.call_records.start()
    redirect_http_clients(run)
    refuse_provider_sockets(run)
    seal_child_processes(run)
    prefer_settings_in_code()
    if run.clock_step_seconds is not None:
        move_clock(run.clock_file, run.clock_step_seconds)
