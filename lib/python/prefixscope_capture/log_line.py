"""Turns a call into a line of Prefixscope's log format, without its credentials. A port of `lib/capture/log-line.ts`.

This runs on every API call, so bodies are spliced in as bytes. Only a member that may hold a credential is parsed.
"""

import base64
import re
import time
from collections.abc import Mapping
from dataclasses import dataclass

from .credentials.call_credentials import CallCredentials
from .credentials.request_body import JsonObject, mask_body, may_hold_credential
from .credentials.request_head import pick_kept_headers, to_logged_url
from .json_text import Piece, build_object, decode_text, encode_json, join_members, locate_members, parse_json, to_one_line
from .model_calls import CallRoute
from .reply_copy import ReplyCopy, find_frame_end

# The last alternative is OpenRouter's, whose error is a member of an ordinary chunk in the chat shape.
_ERROR_EVENT = re.compile(
    r'^event: ?error|^data: ?\{\s*(?:"type":\s*"error"|"error":)|^data:(?=.*"choices":).*"error":\s*[{"]', re.MULTILINE
)
_OUTPUT_EVENT = re.compile(r'data:.*(?:"type":\s*"(?:message_start|content_block_\w+)"|"choices":)')
_LINE = re.compile(r"[^\r\n]+")
_ERROR_FRAME = re.compile(rb":exception-type|:error-code")
# Later requests replay these members of a reply, or identify the reply by them. Masking one would invent an edit.
_MODEL_OUTPUT = ("content", "output", "choices", "id", "model")


@dataclass(frozen=True, repr=False)
class RequestCopy:
    """A request, copied before it is sent. It still holds its credentials, so it has no `repr` for a crash reporter to show."""

    url: str
    route: CallRoute
    # The names are in lower case.
    headers: Mapping[str, str]
    # None for a stream, which can be read only once, by the API.
    body: bytes | None
    # Why the call cannot be logged, in whole sentences, where its route and its body do not say.
    fault: str | None = None


def _cut_bedrock_stream(stream: bytes, credentials: CallCredentials) -> bytes:
    """Frames have checksums, so an error frame that quotes a credential cannot be masked. The stream is cut off before it."""
    start = 0
    while error := _ERROR_FRAME.search(stream, start):
        while (end := find_frame_end(stream, start)) <= error.start():
            start = end
        frame = stream[start:end].decode("latin-1")
        if credentials.mask_error(frame) != frame:
            return stream[:start]
        start = end
    return stream


def _mask_event_stream(text: str, credentials: CallCredentials) -> str:
    """A stream with the status 200 can still end in an error event."""
    if "error" in text and (error := _ERROR_EVENT.search(text)):
        return _mask_event_stream(text[: error.start()], credentials) + credentials.mask_error(text[error.start() :])
    if not credentials.are_quoted_in(text):
        return text
    return _LINE.sub(lambda line: line[0] if _OUTPUT_EVENT.match(line[0]) else credentials.mask(line[0]), text)


def _is_model_reply(reply: JsonObject) -> bool:
    """A gateway may send an error with the status 200. A real reply has `content`, `output` on Converse, or `choices`."""
    if any(reply.get(key) not in (None, "", 0) for key in ("content", "output")):
        return True
    choices = reply.get("choices")
    if not isinstance(choices, list) or not choices:
        return False
    return not any(isinstance(part, dict) and isinstance(part.get("error"), dict) for part in [reply, *choices])


def _mask_reply(text: str, status: int, credentials: CallCredentials) -> str:
    """Masks the credentials that a reply quotes. The model's own output is never changed, as that would look like an edit."""
    if status >= 300:
        return credentials.mask_error(text)
    try:
        reply = parse_json(text)
    except ValueError:
        return _mask_event_stream(text, credentials)
    if not isinstance(reply, dict) or not _is_model_reply(reply):
        return credentials.mask_error(text)
    if not credentials.are_quoted_in(text):
        return text
    members = {key: encode_json(value) for key, value in reply.items()}
    masked = {key: json if key in _MODEL_OUTPUT else credentials.mask(json.decode()).encode() for key, json in members.items()}
    return join_members(masked).decode()


def _format_response(reply: ReplyCopy, credentials: CallCredentials) -> bytes:
    members = {"status": b"%d" % reply.status, "headers": encode_json(credentials.keep_headers(reply.headers))}
    if reply.is_bedrock_stream:
        members["body_base64"] = b'"%b"' % base64.b64encode(_cut_bedrock_stream(bytes(reply.body), credentials))
        return join_members(members)
    text = _mask_reply(decode_text(bytes(reply.body)), reply.status, credentials)
    try:
        parse_json(text)
        members["body"] = to_one_line(text.encode())
    except ValueError:
        members["body"] = encode_json(text)
    return join_members(members)


def _mask_request_body(body: bytes) -> tuple[list[Piece], JsonObject]:
    """Returns the body to log, and the members that may hold credentials, parsed and not masked."""
    places = locate_members(body)
    suspects = {
        key: parse_json(decode_text(body[place])) for key, place in places.items() if may_hold_credential(key, body, place)
    }
    masked = mask_body(suspects)
    if masked == suspects:
        return [body], suspects
    members: dict[str, Piece] = {key: memoryview(body)[place] for key, place in places.items()}
    for key, value in suspects.items():
        if key not in masked:
            del members[key]
        elif masked[key] != value:
            members[key] = encode_json(masked[key])
    return build_object(members), suspects


def format_call(request: RequestCopy, body: bytes, reply: ReplyCopy | None) -> list[Piece]:
    """Returns the members `request` and `response`. Raises `ValueError` if the request's body is not a JSON object."""
    # A body that the API accepted is valid JSON. A gateway's parser may be lenient.
    if request.route != "messages" or reply is None or reply.status != 200 or not body.startswith(b"{"):
        text = decode_text(body)
        parse_json(text)
        body = text.encode()
    logged_body, suspects = _mask_request_body(to_one_line(body))
    head = encode_json({"url": to_logged_url(request.url), "headers": pick_kept_headers(request.headers)})
    pieces: list[Piece] = [b'"request":', head[:-1], b',"body":', *logged_body, b"}"]
    if reply:
        pieces += [b',"response":', _format_response(reply, CallCredentials(request.url, request.headers, suspects))]
    return pieces


def build_note(route: CallRoute, labels: Mapping[str, object]) -> Mapping[str, object]:
    """Marks a chat call as Claude's. Under an alias its bodies may show nothing, and an upload may hold that call alone."""
    return {"claude": True, **labels} if route == "chat" else labels


def format_log_line(call: list[Piece], started_at: float, session: str | None, labels: Mapping[str, object]) -> bytes:
    """`call` is what `format_call` returned. `labels` is what `build_note` returned, such as the tags and the service."""
    timestamp = time.strftime("%Y-%m-%dT%H:%M:%S", time.gmtime(started_at)) + f".{int(started_at % 1 * 1000):03d}Z"
    start = encode_json({"timestamp": timestamp} if session is None else {"timestamp": timestamp, "session": session})
    note = b',"prefixscope":' + encode_json({"version": 1, **labels}) if labels else b""
    return b"".join([start[:-1], b",", *call, note, b"}\n"])
