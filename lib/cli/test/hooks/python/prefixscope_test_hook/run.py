"""The test run that this process belongs to. This is the twin of `contract.ts`, which describes the settings and the files."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Mapping
from typing import Any
from urllib.parse import urlsplit

from .call_records import CallRecords

RUN_FOLDER_VARIABLE = "PREFIXSCOPE_TEST_RUN"
PROCESS_HEADER = "x-prefixscope-process"
CALL_HEADER = "x-prefixscope-call"
SIMULATOR_HOST = "127.0.0.1"


def format_host_and_port(host: str, port: int | str) -> str:
    name = host.lower().strip("[]").rstrip(".")
    return f"{'localhost' if name in ('127.0.0.1', '::1', '0.0.0.0') else name}:{port}"


class Run:
    def __init__(self, folder: str, settings: dict[str, Any]) -> None:
        self._settings = settings
        self._refused_file = os.path.join(folder, "refused")
        self._random_id = os.urandom(8).hex()
        self.call_records = CallRecords(os.path.join(folder, "calls"))
        self.simulator_port: int = settings["simulatorPort"]
        self.clock_file = os.path.join(folder, "clock")
        step_ms = settings["clockStepMs"]
        self.clock_step_seconds: int | None = None if step_ms is None else step_ms // 1000

    def classify_host(self, host_and_port: str) -> str | None:
        return next((rule["kind"] for rule in self._settings["hostRules"] if re.search(rule["pattern"], host_and_port)), None)

    def refuse(self, host_and_port: str) -> ConnectionRefusedError:
        """Records the refusal, which fails the run even if the agent swallows the error. Returns the error to raise."""
        with open(self._refused_file, "a", encoding="utf-8") as file:
            file.write(f"{host_and_port}\n")
        return ConnectionRefusedError(f"prefixscope test refused a call to a model at {host_and_port}.")

    def route(self, method: str, url: str, header_names: Iterable[str | bytes]) -> tuple[str, dict[str, str]] | None:
        """Decides where a request goes. Returns None if it goes on unchanged, and raises if it is refused.

        For the simulator, returns the path to ask for and the headers to add:
        "https://api.anthropic.com/v1/messages" gives ("/v1/messages", {"Host": "api.anthropic.com", ...}).
        """
        parts = urlsplit(url)
        if parts.scheme not in ("http", "https") or not parts.hostname:
            return None
        host = format_host_and_port(parts.hostname, parts.port or (443 if parts.scheme == "https" else 80))
        kind = self.classify_host(host)
        names = {(name.decode("latin-1") if isinstance(name, bytes) else name).lower() for name in header_names}
        is_for_simulator = host == format_host_and_port(SIMULATOR_HOST, self.simulator_port)
        # One client is often built on another, which may have routed this request already.
        if kind == "provider" or (is_for_simulator and PROCESS_HEADER not in names):
            added = {} if PROCESS_HEADER in names else self._mark_call(method)
            if "host" not in names:
                added["Host"] = parts.netloc.rpartition("@")[2]
            return (parts.path or "/") + (f"?{parts.query}" if parts.query else ""), added
        looks_like_model_call = "anthropic-version" in names or re.search(self._settings["modelPathPattern"], parts.path)
        if kind is None and method.upper() == "POST" and looks_like_model_call:
            raise self.refuse(host)
        return None

    def _mark_call(self, method: str) -> dict[str, str]:
        call_id = self.call_records.record_call() if method.upper() == "POST" else None
        return {PROCESS_HEADER: self._random_id, **({CALL_HEADER: call_id} if call_id else {})}

    def seal_environment(self, env: Mapping[Any, Any]) -> dict[str, str]:
        sealed = {**self._settings["childVariables"], **{os.fsdecode(name): os.fsdecode(value) for name, value in env.items()}}
        for name, first in self._settings["childListVariables"].items():
            entries = sealed.get(name, "")
            if not entries.startswith(first["entry"]):
                sealed[name] = first["entry"] + first["separator"] + entries if entries else first["entry"]
        return sealed


def load_run() -> Run | None:
    """Returns None outside a run, and after its end."""
    folder = os.environ.get(RUN_FOLDER_VARIABLE)
    if not folder or not os.access(folder, os.R_OK):
        return None
    with open(os.path.join(folder, "settings.json"), encoding="utf-8") as file:
        return Run(folder, json.load(file))
