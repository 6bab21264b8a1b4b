"""Gap lines, which tell a log that it lacks a call. A port of `lib/capture/lost-calls.ts` and `lib/log/gaps.ts`.

Without such a line, a log that lacks the very call that broke could be reported as healthy.
"""

import json
import re
from collections.abc import Iterable

from .json_text import decode_text, encode_json

# Bounds memory while a file or a dashboard stays unavailable. Further lost calls share one gap line, which has only a count.
_MAX_GAP_LINES = 100

_REPLY_ID = re.compile(rb'"(?:signature|tool_use_id|toolUseId)\\?"\s*:\s*\\?"([^"\\]{8,20000})\\?"')
_SESSION_ID = re.compile(
    rb'"(?:session|session_id|sessionId|conversation_id|conversationId|x-[\w-]*session-id)"\s*:\s*"([^"\\]{1,200})"'
)
_START_OF_MESSAGES = re.compile(rb'"(?:messages|content)\\?"')


def _find_clues(call_text: bytes) -> list[str]:
    """Returns what can tie a lost call to its conversation: its session, and its first two and last two ids."""
    ids: list[bytes] = _REPLY_ID.findall(call_text)
    # Search only before the messages, because a `session_id` inside them is some tool's data.
    messages = _START_OF_MESSAGES.search(call_text)
    session = _SESSION_ID.search(call_text, 0, messages.start() if messages else len(call_text))
    clues = ([b"session " + session[1]] if session else []) + ids[:2] + ids[-2:]
    return [decode_text(clue) for clue in dict.fromkeys(clues)]


def format_gap_line(count: int, clues: list[str]) -> bytes:
    gap = {"reason": "calls_dropped", "count": count, "clues": clues, "ongoing": True}
    return encode_json({"prefixscope": {"version": 1, "gap": gap}}) + b"\n"


def _is_gap_line(line: bytes) -> bool:
    return line.startswith(b'{"prefixscope":{"version":1,"gap":')


def count_calls(lines: Iterable[bytes]) -> int:
    """Counts the log lines that are not gap lines."""
    return sum(not _is_gap_line(line) for line in lines)


class LostCalls:
    """Calls that could not be logged, held until the log can be told so."""

    def __init__(self) -> None:
        self._gap_lines: list[bytes] = []
        self._overflow_calls = 0

    def add(self, *texts: bytes) -> None:
        """A text is either what is available of a lost call, or a gap line that could not be delivered."""
        for text in texts:
            if len(self._gap_lines) < _MAX_GAP_LINES:
                line = text if _is_gap_line(text) else format_gap_line(1, _find_clues(text))
                self._gap_lines.append(line)
            else:
                self._overflow_calls += json.loads(text)["prefixscope"]["gap"]["count"] if _is_gap_line(text) else 1

    def take_gap_lines(self) -> list[bytes]:
        lines, self._gap_lines = self._gap_lines, []
        overflow_calls, self._overflow_calls = self._overflow_calls, 0
        return [*lines, format_gap_line(overflow_calls, [])] if overflow_calls else lines
