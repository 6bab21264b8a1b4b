"""The patches for clients whose calls are not logged: requests and urllib3, urllib and `http.client`, and aiohttp.

They look only at the request, so that a call to Claude leaves a warning and a gap. These clients also lie below the ones that are
logged: botocore sends through urllib3, and LiteLLM's httpx through aiohttp. So the upper patch marks the time of its own call.
"""

import json
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import wraps
from types import ModuleType
from typing import Any

from ..log_line import RequestCopy
from ..model_calls import classify_route, may_be_model_call
from ..process import process

_is_call_seen: ContextVar[bool] = ContextVar("prefixscope_is_call_seen", default=False)


@contextmanager
def hide_from_lower_clients() -> Iterator[None]:
    """Within this block, a request belongs to a call that a patch has already seen."""
    was_seen = _is_call_seen.get()
    _is_call_seen.set(True)
    try:
        yield
    finally:
        # `reset` would raise if an abandoned coroutine is closed in another context.
        _is_call_seen.set(was_seen)


def _copy_body(body: Any) -> bytes | None:
    if isinstance(body, str):
        return body.encode("utf-8", "backslashreplace")
    return body if isinstance(body, bytes) else None


def _note_request(clients: str, url: str, headers: Any, body: bytes | None) -> None:
    header_names = {str(name).lower() for name in dict(headers or {})}
    route = classify_route(url, header_names)
    # Messaging services have a `/v1/messages` too, so without Anthropic's header the body must name the model.
    if route == "messages" and "anthropic-version" not in header_names and "/messages" in url:
        route = "unknown"
    if not may_be_model_call(url, route, body):
        return
    fault = f"Calls to Claude through {clients} are not logged. Send them with httpx or an SDK, or use `prefixscope record`."
    if call := process.open_call(lambda: RequestCopy(url, route, {}, body, fault)):
        call.end()


def _is_unseen_post(method: Any) -> bool:
    return bool(process.active_logs) and not _is_call_seen.get() and str(method).upper() == "POST"


def _patch_connection(connection_class: Any, clients: str) -> None:
    send: Callable[..., Any] = connection_class.request

    def note(connection: Any, method: Any, url: str, body: Any = None, headers: Any = None, **_: Any) -> None:
        if _is_unseen_post(method):
            # Behind a proxy, the URL is whole or the connection has a tunnel.
            host = connection._tunnel_host or connection.host
            port = connection._tunnel_port or connection.port
            origin = f"http://{host}" if port in (80, 443) else f"http://{host}:{port}"
            _note_request(clients, origin + url if url.startswith("/") else url, headers, _copy_body(body))

    @wraps(send)
    def note_and_send(*args: Any, **kwargs: Any) -> Any:
        with suppress(Exception):
            note(*args, **kwargs)
        # urllib3 1 calls the method of `http.client`.
        with hide_from_lower_clients():
            return send(*args, **kwargs)

    connection_class.request = note_and_send


def patch_http_client(client_module: ModuleType) -> None:
    _patch_connection(client_module.HTTPConnection, "urllib or http.client")


def patch_urllib3(connection_module: ModuleType) -> None:
    _patch_connection(connection_module.HTTPConnection, "requests or urllib3")


def patch_aiohttp(client_module: ModuleType) -> None:
    send: Callable[..., Any] = client_module.ClientSession._request

    def note(session: Any, method: Any, str_or_url: Any, **options: Any) -> None:
        if not _is_unseen_post(method):
            return
        url = str(session._build_url(str_or_url))
        headers = {**session.headers, **dict(options.get("headers") or {})}
        value = options.get("json")
        # Serializing every body a second time would slow other traffic.
        is_worth_copying = isinstance(value, dict) and any(key in value for key in ("model", "modelId", "messages", "requests"))
        body = json.dumps(value, default=str).encode() if is_worth_copying else _copy_body(options.get("data"))
        _note_request("aiohttp", url, headers, body)

    @wraps(send)
    async def note_and_send(*args: Any, **kwargs: Any) -> Any:
        with suppress(Exception):
            note(*args, **kwargs)
        return await send(*args, **kwargs)

    client_module.ClientSession._request = note_and_send
