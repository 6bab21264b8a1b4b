"""The patch for aiobotocore and aioboto3. It mirrors `botocore_hook.py`, with aiohttp in the place of urllib3."""

from collections.abc import AsyncIterator, Callable
from functools import wraps
from types import ModuleType
from typing import Any

from ..open_call import OpenCall
from ..process import process
from .botocore_hook import copy_aws_request, watch_aws_response
from .other_clients import hide_from_lower_clients


class _WatchedReader:
    """Takes the place of an aiohttp response's `content`, and watches the two ways in which aiobotocore reads it."""

    def __init__(self, reader: Any, call: OpenCall) -> None:
        self._reader = reader
        self._call = call

    def __getattr__(self, name: str) -> Any:
        return getattr(object.__getattribute__(self, "_reader"), name)

    def __aiter__(self) -> Any:
        return aiter(self._reader)

    def __del__(self) -> None:
        self._call.end()

    async def read(self, *args: Any, **kwargs: Any) -> Any:
        try:
            chunk = await self._reader.read(*args, **kwargs)
        except BaseException:
            self._call.end()
            raise
        await self._receive(chunk)
        return chunk

    async def iter_chunks(self) -> AsyncIterator[tuple[bytes, bool]]:
        try:
            async for chunk, ends_http_chunk in self._reader.iter_chunks():
                await self._receive(chunk)
                yield chunk, ends_http_chunk
        finally:
            self._call.end()

    def set_exception(self, *args: Any, **kwargs: Any) -> None:
        """aiohttp calls this when the response is closed."""
        self._call.end()
        self._reader.set_exception(*args, **kwargs)

    async def _receive(self, chunk: bytes) -> None:
        self._call.receive(chunk)
        if self._reader.at_eof():
            self._call.end()
        await self._call.await_upload()


def _watch_stream(raw_response: Any, call: OpenCall) -> None:
    raw_response.content = _WatchedReader(raw_response.content, call)


def patch_aiobotocore(session_module: ModuleType) -> None:
    send: Callable[..., Any] = session_module.AIOHTTPSession.send

    @wraps(send)
    async def send_and_log(session: Any, request: Any, *args: Any, **kwargs: Any) -> Any:
        call = process.open_call(lambda: copy_aws_request(request))
        if call is None:
            with hide_from_lower_clients():
                return await send(session, request, *args, **kwargs)
        try:
            with hide_from_lower_clients():
                response = await send(session, request, *args, **kwargs)
        except BaseException:
            call.end()
            raise
        watch_aws_response(call, response, _watch_stream)
        await call.await_upload()
        return response

    session_module.AIOHTTPSession.send = send_and_log
