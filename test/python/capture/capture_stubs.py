"""Loopback servers that stand in for the API and for a dashboard, and the replies that they give."""

import base64
import json
import struct
import threading
import time
import zlib
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

PACKAGE_FOLDER = Path(__file__).parents[3] / "lib/python"

KEY = "opaque-credential-1234"
MODEL = "claude-fable-5-1"
BEDROCK_MODEL = f"us.anthropic.{MODEL}"
BODY = {"model": MODEL, "max_tokens": 100, "messages": [{"role": "user", "content": "Hi, 世界."}]}
CONVERSE = {"modelId": BEDROCK_MODEL, "messages": [{"role": "user", "content": [{"text": "Hi."}]}]}
USAGE = {"input_tokens": 1, "output_tokens": 1}
MESSAGE = {
    "id": "msg_1",
    "type": "message",
    "role": "assistant",
    "model": MODEL,
    "content": [{"type": "text", "text": "Héllo."}],
    "stop_reason": "end_turn",
    "usage": USAGE,
}
ERROR = {"type": "error", "error": {"type": "invalid_request_error", "message": "Bound to a different conversation."}}
EVENTS = [
    {"type": "message_start", "message": {**MESSAGE, "content": []}},
    {"type": "content_block_start", "index": 0, "content_block": {"type": "text", "text": ""}},
    {"type": "content_block_delta", "index": 0, "delta": {"type": "text_delta", "text": "Héllo."}},
    {"type": "content_block_stop", "index": 0},
    {"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": USAGE},
    {"type": "message_stop"},
]
CONVERSE_USAGE = {"usage": {"inputTokens": 1, "outputTokens": 1, "totalTokens": 2}, "metrics": {"latencyMs": 1}}
CONVERSE_REPLY = {
    "output": {"message": {"role": "assistant", "content": [{"text": "Héllo."}]}},
    "stopReason": "end_turn",
    **CONVERSE_USAGE,
}


def encode_frame(event_type, payload):
    headers = b"".join(
        struct.pack(f">B{len(name)}sBH{len(value)}s", len(name), name, 7, len(value), value)
        for name, value in [(b":event-type", event_type.encode()), (b":message-type", b"event")]
    )
    body = json.dumps(payload).encode()
    lengths = struct.pack(">II", 16 + len(headers) + len(body), len(headers))
    frame = lengths + struct.pack(">I", zlib.crc32(lengths)) + headers + body
    return frame + struct.pack(">I", zlib.crc32(frame))


SSE_TYPE = "text/event-stream"
FRAMES_TYPE = "application/vnd.amazon.eventstream"
SSE = [f"event: {event['type']}\ndata: {json.dumps(event)}\n\n".encode() for event in EVENTS]
INVOKE_FRAMES = [encode_frame("chunk", {"bytes": base64.b64encode(json.dumps(event).encode()).decode()}) for event in EVENTS]
CONVERSE_FRAMES = [
    encode_frame("messageStart", {"role": "assistant"}),
    encode_frame("contentBlockDelta", {"contentBlockIndex": 0, "delta": {"text": "Héllo."}}),
    encode_frame("contentBlockStop", {"contentBlockIndex": 0}),
    encode_frame("messageStop", {"stopReason": "end_turn"}),
    encode_frame("metadata", CONVERSE_USAGE),
]


class Exchange(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_POST(self):
        with suppress(ConnectionError):
            self.body = self.read_body() if self.server.reads_body else b""
            self.server.received.append(SimpleNamespace(path=self.path, headers=dict(self.headers), body=self.body))
            self.server.answer(self)

    do_GET = do_POST

    def read_body(self):
        if "transfer-encoding" not in self.headers:
            return self.rfile.read(int(self.headers.get("content-length", 0)))
        chunks = []
        while not chunks or chunks[-1]:
            chunks.append(self.rfile.read(int(self.rfile.readline(), 16) + 2)[:-2])
        return b"".join(chunks)

    def send_head(self, status, headers):
        self.send_response_only(status)
        for name, value in headers.items():
            self.send_header(name, value)
        self.end_headers()

    def reply(self, status, body, headers=None):
        data = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_head(status, {"content-type": "application/json", "content-length": len(data), **(headers or {})})
        self.wfile.write(data)

    def start_stream(self, content_type, chunks, status=200, headers=None):
        self.send_head(status, {"content-type": content_type, "transfer-encoding": "chunked", **(headers or {})})
        self.send_chunks(chunks)

    def send_chunks(self, chunks):
        """An empty chunk ends the stream."""
        for chunk in chunks:
            self.wfile.write(b"%x\r\n%b\r\n" % (len(chunk), chunk))

    def wait_for_hang_up(self):
        with suppress(ConnectionError):
            self.rfile.read(1)
        self.close_connection = True
        self.server.hung_up.set()

    def log_message(self, *_):
        pass


class Stub(ThreadingHTTPServer):
    request_queue_size = 128

    def __init__(self, answer, reads_body=True):
        super().__init__(("127.0.0.1", 0), Exchange)
        self.answer = answer
        self.reads_body = reads_body
        self.received = []
        self.hung_up = threading.Event()
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.messages_url = f"{self.url}/v1/messages"
        threading.Thread(target=self.serve_forever, args=[0.01], daemon=True).start()


def choose_stream(exchange):
    if exchange.path.endswith("/converse-stream"):
        return FRAMES_TYPE, CONVERSE_FRAMES
    if exchange.path.endswith("/invoke-with-response-stream"):
        return FRAMES_TYPE, INVOKE_FRAMES
    return (SSE_TYPE, SSE) if b'"stream":true' in exchange.body.replace(b" ", b"") else None


def answer_as_api(exchange):
    if b"Reject this" in exchange.body:
        exchange.reply(400, {**ERROR, "message": ERROR["error"]["message"]})
    elif stream := choose_stream(exchange):
        exchange.start_stream(stream[0], [*stream[1], b""])
    else:
        exchange.reply(200, CONVERSE_REPLY if exchange.path.endswith("/converse") else MESSAGE)


def hang_after(events):
    """Sends this many events of a stream, and leaves the connection open."""

    def answer(exchange):
        content_type, chunks = choose_stream(exchange)
        exchange.start_stream(content_type, chunks[:events])
        exchange.wait_for_hang_up()

    return answer


def answer_in_turn(*answers):
    remaining = list(answers)
    return lambda exchange: (remaining.pop(0) if len(remaining) > 1 else remaining[0])(exchange)


def replying(status, body=None, headers=None):
    return lambda exchange: exchange.reply(status, {} if body is None else body, headers)


def parse_lines(data):
    return [json.loads(line) for line in data.splitlines()]


def read_uploads(dashboard):
    return [record for upload in dashboard.received for record in parse_lines(upload.body)]


def read_reply(record):
    response = record["response"]
    if "body_base64" in response:
        return base64.b64decode(response["body_base64"])
    return response["body"].encode() if isinstance(response["body"], str) else response["body"]


def wait_until(is_done):
    deadline = time.monotonic() + 30
    while not is_done():
        assert time.monotonic() < deadline, "It never happened."
        time.sleep(0.005)
