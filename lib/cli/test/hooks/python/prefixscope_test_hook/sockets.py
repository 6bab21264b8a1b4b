"""Refuses a connection to a model provider. It stops any client that `http_clients.py` does not know."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from .after_import import patch_after_import
from .run import Run, format_host_and_port


def _patch_socket(run: Run, socket: Any) -> None:
    def check(host: object, port: object) -> None:
        name = host.decode("ascii", "replace") if isinstance(host, bytes) else str(host)
        host_and_port = format_host_and_port(name, port if isinstance(port, int) else 443)
        if run.classify_host(host_and_port) == "provider":
            raise run.refuse(host_and_port)

    def guard(connect: Callable[[Any, Any], Any]) -> Callable[[Any, Any], Any]:
        @functools.wraps(connect)
        def guarded(self: Any, address: Any) -> Any:
            if self.family in (socket.AF_INET, socket.AF_INET6):
                check(address[0], address[1])
            return connect(self, address)

        return guarded

    resolve = socket.getaddrinfo

    # Most clients resolve a name first, and connect to an address that no longer shows it.
    @functools.wraps(resolve)
    def getaddrinfo(host: Any, port: Any, family: int = 0, type: int = 0, proto: int = 0, flags: int = 0) -> Any:
        is_for_listening = flags & socket.AI_PASSIVE
        if host and not is_for_listening:
            check(host, port)
        return resolve(host, port, family, type, proto, flags)

    socket.getaddrinfo = getaddrinfo
    socket.socket.connect = guard(socket.socket.connect)
    socket.socket.connect_ex = guard(socket.socket.connect_ex)


def refuse_provider_sockets(run: Run) -> None:
    patch_after_import({"socket": functools.partial(_patch_socket, run)})
