"""The copy of a reply that grows as the caller reads, and that knows when the reply is complete."""

import re
from collections.abc import Callable, Mapping

# Decompresses one chunk of a body.
Decompress = Callable[[bytes], bytes]

_LAST_EVENT = re.compile(rb'\ndata: ?(?:\[DONE\]|\{\s*"type":\s*"(?:message_stop|error)".*)\r?\n\r?\n\Z')
_STOP_REASON_EVENT = re.compile(rb'\ndata: ?\{\s*"type":\s*"message_delta".*"stop_reason":\s*".*\r?\n\r?\n')
# In the chat shape, the caller that stops early reads one more chunk after the finish reason. That chunk has the usage.
_CHUNK_AFTER_FINISH = re.compile(rb'"finish_reason":\s*"\w+".*\n\s*(?::.*\n\s*)*data:.*\n')
_TAIL_BYTES = 2048
# An error, Converse's `metadata` event, or InvokeModel's `{"type":"message_stop` in base64, with or without a space.
_LAST_FRAME = re.compile(
    rb':(?:exception-type|error-code|event-type\x07\x00\x08metadata)|:\s*"eyJ0eXBlIjo(?:ibWVzc2FnZV9zdG9w|gIm1lc3NhZ2Vfc3Rv)'
)
_FRAME_LENGTH_BYTES = 4


def find_frame_end(stream: bytes | bytearray, start: int) -> int:
    """A frame of Bedrock's binary event stream starts with its own length. An incomplete frame ends beyond the stream."""
    return start + max(_FRAME_LENGTH_BYTES, int.from_bytes(stream[start : start + _FRAME_LENGTH_BYTES], "big"))


class ReplyCopy:
    def __init__(
        self, status: int, headers: Mapping[str, str], decompress: Decompress | None = None, ends_at_stop_reason: bool = False
    ) -> None:
        """The names of `headers` must be in lower case. `ends_at_stop_reason` is for a caller that never reads `message_stop`."""
        self.status = status
        self.headers = headers
        self.body = bytearray()
        self.is_bedrock_stream = status < 400 and "amazon.eventstream" in headers.get("content-type", "")
        self._decompress = decompress
        self._ends_at_stop_reason = ends_at_stop_reason
        length = headers.get("content-length", "")
        self._announced_bytes = int(length) if length.isdecimal() else None
        self._received_bytes = 0
        self._next_frame_start = 0

    def add(self, chunk: bytes) -> bool:
        """Returns whether the reply is complete. A caller may stop at a stream's last event, before the connection ends."""
        self._received_bytes += len(chunk)
        # The last event may have begun in earlier chunks.
        tail_start = max(0, len(self.body) - _TAIL_BYTES)
        self.body += self._decompress(chunk) if self._decompress else chunk
        if self._received_bytes == self._announced_bytes:
            return True
        return self._has_last_frame() if self.is_bedrock_stream else self._has_last_event(tail_start)

    def _has_last_event(self, tail_start: int) -> bool:
        may_have_stop_reason = self._ends_at_stop_reason and self.body.find(b'"message_delta"', tail_start) >= 0
        if may_have_stop_reason and _STOP_REASON_EVENT.search(self.body, tail_start):
            return True
        if self._ends_at_stop_reason and _CHUNK_AFTER_FINISH.search(self.body, tail_start):
            return True
        data_start = self.body.rfind(b"\ndata:", tail_start)
        return data_start >= 0 and _LAST_EVENT.match(self.body, data_start) is not None

    def _has_last_frame(self) -> bool:
        last_start = self._next_frame_start
        while (end := find_frame_end(self.body, self._next_frame_start)) <= len(self.body):
            last_start, self._next_frame_start = self._next_frame_start, end
        return _LAST_FRAME.search(self.body, last_start, self._next_frame_start) is not None
