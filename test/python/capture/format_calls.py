"""Reads a list of calls on standard input, and prints each one's log line, or `null` if its route is never logged."""

import base64
import json
import sys

from prefixscope_capture.log_line import RequestCopy, build_note, format_call, format_log_line
from prefixscope_capture.lost_calls import LostCalls
from prefixscope_capture.model_calls import classify_route
from prefixscope_capture.reply_copy import ReplyCopy

for call in json.load(sys.stdin.buffer):
    route = classify_route(call["url"], call["headers"])
    if route not in ("messages", "chat"):
        print("null", flush=True)
        continue
    body = call["body"].encode()
    reply = ReplyCopy(call["status"], call["replyHeaders"])
    reply.add(base64.b64decode(call["reply"]))
    pieces = format_call(RequestCopy(call["url"], route, call["headers"], body), body, reply)
    line = format_log_line(pieces, 1_800_000_000.25, "chat-7", build_note(route, {"tags": ["ci"]}))
    lost_calls = LostCalls()
    lost_calls.add(line)
    sys.stdout.buffer.write(b"[%b,%b]\n" % (line.rstrip(), lost_calls.take_gap_lines()[0].rstrip()))
