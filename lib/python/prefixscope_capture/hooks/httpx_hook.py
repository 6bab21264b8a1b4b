"""The patch for httpx and httpx2, which Anthropic's and OpenAI's SDKs, LangChain and LiteLLM send their calls through.

It wraps the client's `_send_single_request`. That method lies above every transport, such as LiteLLM's aiohttp one, and below
authentication, redirects, event hooks and an SDK's retries. So it sees each attempt once, with the headers that are really sent,
and sees a 400 before a hook can raise on it. Tracers and `prefixscope test` patch the transports, further down.
"""

import time
from collections.abc import AsyncIterator, Callable, Iterator
from contextlib import suppress
from functools import wraps
from types import ModuleType
from typing import Any

from ..log_line import RequestCopy
from ..model_calls import classify_route, may_be_model_call
from ..open_call import OpenCall
from ..process import process
from ..reply_copy import Decompress, ReplyCopy
from .other_clients import hide_from_lower_clients

# How long closing an unread error reply waits for its body, which says what was wrong.
_ERROR_BODY_WAIT_SECONDS = 0.5


def _create_decompressor(client_module: ModuleType, headers: Any) -> Decompress | None:
    """Borrows httpx's own decoder, which knows every encoding that httpx asks for."""
    if "content-encoding" not in headers:
        return None
    twin = client_module.Response(200, headers=headers, stream=client_module.SyncByteStream())
    decoder = twin._get_content_decoder()

    def decompress(chunk: bytes) -> bytes:
        # httpx returns bytes, and httpx2 yields them.
        decoded = decoder.decode(chunk)
        return decoded if isinstance(decoded, bytes) else b"".join(decoded)

    return decompress


def _copy_request(client_module: ModuleType, request: Any) -> RequestCopy | None:
    if request.method.upper() != "POST":
        return None
    url = str(request.url)
    route = classify_route(url, request.headers)
    # A `ByteStream` can be read again and again. After a redirect, it is all that a request has of its body.
    is_in_memory = type(request.stream).__name__ == "ByteStream"
    body = b"".join(request.stream) if is_in_memory else None
    # On an unknown route, a compressed body is telemetry or an upload. A body that cannot be decompressed is reported as no JSON.
    if body and route not in ("unknown", "other_vendor"):
        with suppress(Exception):
            if decompress := _create_decompressor(client_module, request.headers):
                body = decompress(body)
    return RequestCopy(url, route, dict(request.headers.items()), body) if may_be_model_call(url, route, body) else None


def _is_redirected_to_model(request: Any, response: Any) -> bool:
    """The model never saw such a request, and the one that follows is logged."""
    if response.status_code not in (307, 308) or "location" not in response.headers:
        return False
    return classify_route(str(request.url.join(response.headers["location"])), request.headers) != "unknown"


class _WatchedStream:
    """Takes the place of a response's stream. It reads only when the caller does, so a caller that stops also stops the model."""

    def __init__(self, stream: Any, call: OpenCall, request: Any, is_error: bool) -> None:
        self._stream = stream
        self._call = call
        self._request = request
        self._is_unread_error = is_error

    def __getattr__(self, name: str) -> Any:
        # httpx2 reads `elapsed` from the stream.
        return getattr(object.__getattribute__(self, "_stream"), name)

    def __del__(self) -> None:
        self._call.end()


class _WatchedSyncStream(_WatchedStream):
    def __iter__(self) -> Iterator[bytes]:
        self._is_unread_error = False
        try:
            for chunk in self._stream:
                self._call.receive(chunk)
                yield chunk
        finally:
            self._call.end()

    def close(self) -> None:
        try:
            if self._is_unread_error:
                self._read_error_body()
        finally:
            self._call.end()
            self._stream.close()
        self._call.wait_for_upload()

    def _read_error_body(self) -> None:
        deadline = time.monotonic() + _ERROR_BODY_WAIT_SECONDS
        # A transport looks this timeout up when it starts to read a body.
        timeouts = self._request.extensions.get("timeout", {})
        read_timeout = timeouts.get("read")
        timeouts["read"] = _ERROR_BODY_WAIT_SECONDS
        try:
            with suppress(Exception):
                for _ in self:
                    if time.monotonic() > deadline:
                        break
        finally:
            timeouts["read"] = read_timeout


class _WatchedAsyncStream(_WatchedStream):
    async def __aiter__(self) -> AsyncIterator[bytes]:
        self._is_unread_error = False
        chunks = aiter(self._stream)
        try:
            async for chunk in chunks:
                self._call.receive(chunk)
                yield chunk
        finally:
            self._call.end()
            if hasattr(chunks, "aclose"):
                await chunks.aclose()

    async def aclose(self) -> None:
        try:
            if self._is_unread_error:
                await self._read_error_body()
        finally:
            self._call.end()
            await self._stream.aclose()
        await self._call.await_upload()

    async def _read_error_body(self) -> None:
        with suppress(Exception):
            # httpx depends on anyio, whose timeout works under asyncio and Trio, and with any transport.
            import anyio

            with anyio.move_on_after(_ERROR_BODY_WAIT_SECONDS):
                async for _ in self:
                    pass


def _stops_at_stop_reason(request: Any) -> bool:
    """LiteLLM's stream neither reads `message_stop` nor closes the response, so its call would stay open."""
    return str(request.headers.get("user-agent")).startswith("litellm/")


def _watch_response(client_module: ModuleType, stream_class: type, call: OpenCall, request: Any, response: Any) -> None:
    try:
        headers = dict(response.headers.items())
        if _is_redirected_to_model(request, response):
            call.forget()
        elif not call.needs_reply:
            call.end()
        elif response.is_stream_consumed:
            # A transport that mocks, caches or logs has read and decompressed the body already.
            call.begin_reply(ReplyCopy(response.status_code, headers))
            call.receive(response.content)
            call.end()
        else:
            decompress = _create_decompressor(client_module, response.headers)
            call.begin_reply(ReplyCopy(response.status_code, headers, decompress, _stops_at_stop_reason(request)))
            response.stream = stream_class(response.stream, call, request, response.status_code >= 400)
    except Exception as error:
        call.end_without_reply(error)


def patch_httpx(client_module: ModuleType) -> None:
    # httpx tells the two kinds of stream apart by these base classes.
    sync_stream_class = type("WatchedSyncStream", (_WatchedSyncStream, client_module.SyncByteStream), {})
    async_stream_class = type("WatchedAsyncStream", (_WatchedAsyncStream, client_module.AsyncByteStream), {})
    send: Callable[..., Any] = client_module.Client._send_single_request
    send_async: Callable[..., Any] = client_module.AsyncClient._send_single_request

    @wraps(send)
    def send_and_log(client: Any, request: Any, *args: Any, **kwargs: Any) -> Any:
        call = process.open_call(lambda: _copy_request(client_module, request))
        if call is None:
            with hide_from_lower_clients():
                return send(client, request, *args, **kwargs)
        try:
            with hide_from_lower_clients():
                response = send(client, request, *args, **kwargs)
        except BaseException:
            call.end()
            raise
        _watch_response(client_module, sync_stream_class, call, request, response)
        call.wait_for_upload()
        return response

    @wraps(send_async)
    async def send_async_and_log(client: Any, request: Any, *args: Any, **kwargs: Any) -> Any:
        call = process.open_call(lambda: _copy_request(client_module, request))
        if call is None:
            with hide_from_lower_clients():
                return await send_async(client, request, *args, **kwargs)
        try:
            with hide_from_lower_clients():
                response = await send_async(client, request, *args, **kwargs)
        except BaseException:
            call.end()
            raise
        _watch_response(client_module, async_stream_class, call, request, response)
        await call.await_upload()
        return response

    client_module.Client._send_single_request = send_and_log
    client_module.AsyncClient._send_single_request = send_async_and_log
