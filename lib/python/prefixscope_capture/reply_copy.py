"""The copy of a reply that grows as the caller reads, and that knows when the reply is complete."""

import re
from collections.abc import Callable, Iterator, Mapping

# Decompresses one chunk of a body.
Decompress = Callable[[bytes], bytes]

_LAST_EVENT = re.compile(rb'\ndata: ?\{\s*"type":\s*"(?:message_stop|error)".*\r?\n\r?\n\Z')
_TAIL_BYTES = 2048
# An error, Converse's `metadata` event, or InvokeModel's `{"type":"message_stop` in base64, with or without a space.
_LAST_FRAME = re.compile(
    rb':(?:exception-type|error-code|event-type\x07\x00\x08metadata)|:\s*"eyJ0eXBlIjo(?:ibWVzc2FnZV9zdG9w|gIm1lc3NhZ2Vfc3Rv)'
)
_FRAME_LENGTH_BYTES = 4


def find_frames(stream: bytes | bytearray, start: int = 0) -> Iterator[tuple[int, int]]:
    """Yields the start and end of each frame of Bedrock's binary event stream. The last frame may end beyond the stream."""
    while start + _FRAME_LENGTH_BYTES <= len(stream):
        end = start + max(_FRAME_LENGTH_BYTES, int.from_bytes(stream[start : start + _FRAME_LENGTH_BYTES], "big"))
        yield start, end
        start = end


class ReplyCopy:
    """The names of `headers` must be in lower case."""

    def __init__(self, status: int, headers: Mapping[str, str], decompress: Decompress | None = None) -> None:
        self.status = status
        self.headers = headers
        self.body = bytearray()
        self.is_bedrock_stream = status < 400 and "amazon.eventstream" in headers.get("content-type", "")
        self._decompress = decompress
        length = headers.get("content-length", "")
        self._announced_bytes = int(length) if length.isdecimal() else None
        self._received_bytes = 0
        self._next_frame_start = 0

    def add(self, chunk: bytes) -> bool:
        """Returns whether the reply is complete. A caller may stop at a stream's last event, before the connection ends."""
        self._received_bytes += len(chunk)
        self.body += self._decompress(chunk) if self._decompress else chunk
        if self._received_bytes == self._announced_bytes:
            return True
        return self._has_last_frame() if self.is_bedrock_stream else self._has_last_event()

    def _has_last_event(self) -> bool:
        data_start = self.body.rfind(b"\ndata:", -_TAIL_BYTES)
        return data_start >= 0 and _LAST_EVENT.match(self.body, data_start) is not None

    def _has_last_frame(self) -> bool:
        frame_start = self._next_frame_start
        for start, end in find_frames(self.body, self._next_frame_start):
            if end <= len(self.body):
                frame_start, self._next_frame_start = start, end
        return _LAST_FRAME.search(self.body, frame_start, self._next_frame_start) is not None
