"""Reads and writes JSON, and finds the members of a request's body without parsing the messages.

Problem: parsing a body of 400 kB takes longer than all the rest of logging it, and nearly all of a body is `messages`. But the
settings that can hold credentials stand both before and after that list, so its end must be found.

Example: in `{"messages":[{"content":[],"x":1}],"api_key":"k"}`, two brackets could end the list. After the first, the members
that follow stop at a brace in mid-text, so that bracket is nested. After the second they run to the end of the text.

Invariant: in valid JSON, the first bracket after which members run to the end of the text closes the list. A bracket inside a
string cannot pass for it, since an odd number of quotation marks would follow.
"""

import json
import re
from collections.abc import Mapping
from contextlib import suppress
from typing import Any, NoReturn

# A part of a JSON text. Pieces are joined once, at the end, because each copy of a long body costs fresh pages of memory.
Piece = bytes | memoryview

_KEY = r'\s*("(?:[^"\\]|\\.)*")\s*:\s*'
_FIRST_KEY = re.compile(r"\s*\{" + _KEY, re.ASCII)
_NEXT_KEY = re.compile(r"\s*," + _KEY, re.ASCII)
_END_OF_OBJECT = re.compile(r"\s*\}\s*\Z", re.ASCII)
# The negative lookahead passes over the commonest nested brackets, such as the one in `],"role":"user"},`.
_POSSIBLE_END_OF_LIST = re.compile(r'\](?=\s*(?:\}\s*\Z|,\s*"(?!\w+":\s*(?:"\w+"|true|false)\}[,\]}])))', re.ASCII)
_LINE_BREAK = re.compile(rb"[\r\n]\s*")


def _refuse_constant(name: str) -> NoReturn:
    raise ValueError(f"{name} is not JSON")


_DECODER = json.JSONDecoder(parse_constant=_refuse_constant)
_ENCODER = json.JSONEncoder(ensure_ascii=False, allow_nan=False, separators=(",", ":"))


def decode_text(data: bytes) -> str:
    return data.decode("utf-8", "replace").removeprefix("\ufeff")


def parse_json(text: str) -> Any:
    """Raises `ValueError` for anything but JSON. `json.loads` would accept `NaN`, which would spoil a log line."""
    return _DECODER.decode(text)


def encode_json(value: Any) -> bytes:
    # UTF-8 has no form for half a surrogate pair. Python's escape for it is also JSON's.
    return _ENCODER.encode(value).encode("utf-8", "backslashreplace")


def build_object(members: Mapping[str, Piece]) -> list[Piece]:
    """Takes the JSON text of each member."""
    pieces = [piece for key, value in members.items() for piece in (b",", encode_json(key), b":", value)]
    return [b"{", *pieces[1:], b"}"]


def join_members(members: Mapping[str, Piece]) -> bytes:
    return b"".join(build_object(members))


def to_one_line(valid_json: bytes) -> bytes:
    """In valid JSON, a raw line break can only be whitespace between tokens."""
    return _LINE_BREAK.sub(b"", valid_json) if b"\n" in valid_json or b"\r" in valid_json else valid_json


def locate_members(body: bytes) -> dict[str, slice]:
    """Returns where each value of an object is. Raises `ValueError` for other text, but does not validate `messages`."""
    # With one character for each byte, a position in the text is a position in the body. JSON's own syntax is all ASCII.
    text = body.decode("latin-1")
    spans = _find_member_spans(text, 0, _FIRST_KEY)
    if spans is None:
        raise ValueError("Not a JSON object with members")
    return {parse_json(decode_text(key.encode("latin-1"))): slice(start, end) for key, start, end in spans}


def _find_member_spans(text: str, position: int, key_pattern: re.Pattern[str]) -> list[tuple[str, int, int]] | None:
    """Returns the key, start and end of each member from `position` on, or None unless the members run to the end of the text."""
    spans: list[tuple[str, int, int]] = []
    is_top_level = key_pattern is _FIRST_KEY
    while key := key_pattern.match(text, position):
        start = key.end()
        if is_top_level and key[1] == '"messages"' and text.startswith("[", start):
            for bracket in _POSSIBLE_END_OF_LIST.finditer(text, start):
                with suppress(ValueError):
                    rest = _find_member_spans(text, bracket.end(), _NEXT_KEY)
                    if rest is not None:
                        return [*spans, (key[1], start, bracket.end()), *rest]
            return None
        _, position = _DECODER.raw_decode(text, start)
        spans.append((key[1], start, position))
        key_pattern = _NEXT_KEY
    return spans if _END_OF_OBJECT.match(text, position) else None
