"""The patch for botocore, which boto3 sends its calls through.

It wraps `URLLib3Session.send`, which gets each attempt once, after it is signed. botocore's own events would not do: a client
copies its handlers when it is made, so one that exists already would be missed.
"""

from collections.abc import Callable, Iterator
from functools import cache, wraps
from types import ModuleType
from typing import Any

from ..log_line import RequestCopy
from ..model_calls import classify_route
from ..open_call import OpenCall
from ..process import process
from ..reply_copy import ReplyCopy
from .other_clients import hide_from_lower_clients


def copy_aws_headers(headers: Any) -> dict[str, str]:
    return {
        name.lower(): value.decode("utf-8", "replace") if isinstance(value, bytes) else str(value)
        for name, value in headers.items()
    }


def _copy_body(body: Any) -> bytes | None:
    """InvokeModel takes text, bytes or a file."""
    if hasattr(body, "seekable") and body.seekable():
        position = body.tell()
        content = body.read()
        body.seek(position)
        return _copy_body(content)
    if isinstance(body, str):
        return body.encode("utf-8", "backslashreplace")
    return bytes(body) if isinstance(body, bytes | bytearray | memoryview) else None


def copy_aws_request(request: Any) -> RequestCopy | None:
    route = classify_route(request.url, request.headers)
    # AWS's other services have paths of every kind.
    if request.method.upper() != "POST" or route not in ("messages", "other_vendor"):
        return None
    return RequestCopy(request.url, route, copy_aws_headers(request.headers), _copy_body(request.body))


@cache
def _derive_watched_class(response_class: Any) -> type:
    """Returns a subclass of urllib3's response that shows its call what is read.

    A proxy would not do, since `with response["body"] as stream` hands the urllib3 response itself to the agent. All its other
    ways to read, such as `stream` and `readinto`, go through these methods.
    """

    class WatchedResponse(response_class):  # type: ignore[misc]
        prefixscope_call: OpenCall

        def read(self, *args: Any, **kwargs: Any) -> Any:
            return self._watch_read(super().read, *args, **kwargs)

        def read1(self, *args: Any, **kwargs: Any) -> Any:
            return self._watch_read(super().read1, *args, **kwargs)

        def read_chunked(self, *args: Any, **kwargs: Any) -> Iterator[bytes]:
            call = self.prefixscope_call
            try:
                for chunk in super().read_chunked(*args, **kwargs):
                    call.receive(chunk)
                    if call.has_ended:
                        call.wait_for_upload()
                    yield chunk
            finally:
                call.end()
            call.wait_for_upload()

        def close(self) -> None:
            self.prefixscope_call.end()
            super().close()

        def __del__(self) -> None:
            self.prefixscope_call.end()
            super().__del__()

        def _watch_read(self, read: Callable[..., Any], *args: Any, **kwargs: Any) -> Any:
            try:
                chunk = read(*args, **kwargs)
            except BaseException:
                self.prefixscope_call.end()
                raise
            self.prefixscope_call.receive(chunk)
            if self.isclosed():
                self.prefixscope_call.end()
            self.prefixscope_call.wait_for_upload()
            return chunk

    # urllib3 1 has no `read1`, and `io.TextIOWrapper` calls that method if it exists.
    if not hasattr(response_class, "read1"):
        del WatchedResponse.read1
    return WatchedResponse


def watch_aws_response(call: OpenCall, response: Any, watch_stream: Callable[[Any, OpenCall], None]) -> None:
    try:
        call.begin_reply(ReplyCopy(response.status_code, copy_aws_headers(response.headers)))
        # botocore has read the body already, unless the operation streams it.
        if response._content is None:
            watch_stream(response.raw, call)
        else:
            call.receive(response._content)
            call.end()
    except Exception as error:
        call.end_without_reply(error)


def _watch_stream(raw_response: Any, call: OpenCall) -> None:
    raw_response.prefixscope_call = call
    raw_response.__class__ = _derive_watched_class(raw_response.__class__)


def patch_botocore(session_module: ModuleType) -> None:
    send: Callable[..., Any] = session_module.URLLib3Session.send

    @wraps(send)
    def send_and_log(session: Any, request: Any, *args: Any, **kwargs: Any) -> Any:
        call = process.open_call(lambda: copy_aws_request(request))
        if call is None:
            with hide_from_lower_clients():
                return send(session, request, *args, **kwargs)
        try:
            with hide_from_lower_clients():
                response = send(session, request, *args, **kwargs)
        except BaseException:
            call.end()
            raise
        watch_aws_response(call, response, _watch_stream)
        call.wait_for_upload()
        return response

    session_module.URLLib3Session.send = send_and_log
