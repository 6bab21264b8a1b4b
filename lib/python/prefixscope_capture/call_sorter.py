"""Decides whether a call went to Claude, where its URL does not say. A port of `lib/capture/call-sorter.ts`.

Problem: a gateway serves many vendors at one path, and can give a model any name. Some calls show Claude by the reply's model or
by signed thinking. Others under the same name, such as a 400, show nothing.

Example: three calls ask for `smart`. The first gets a 429, and is held in memory. The second's reply has Claude's thinking, so
both are logged. The third has lost its thinking and gets a 400, and is logged because the alias is now known.

Invariant: no call leaves this process's memory until it, or its alias at that host, has shown itself to be Claude's. From then
on, every call under that alias is logged or reported as lost, unless its reply names another model.
"""

import re
from collections import Counter, deque
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple

from .model_calls import (
    CallRoute,
    find_host,
    find_model_name,
    is_at_other_vendor,
    is_other_vendor_name,
    may_be_claude,
    read_requested_model,
)
from .shared_lock import shared

EARLIER_CALLS_LOST = (
    "A gateway's alias turned out to be Claude, and its earlier calls were not kept. "
    "Put `claude` in the alias's name, so that every call is logged."
)

_MAX_HELD_BYTES = 8 * 1024 * 1024
_MAX_UNDECIDED_GROUPS = 1000
# Where gateways carry Claude's thinking, as in `lib/model/chat-shape.ts`. LiteLLM gives any vendor an empty list or null.
_CLAUDE_THINKING = re.compile(rb'"thinking_blocks":\s*\[\s*\{|"format":\s*"anthropic-claude-v1"')
# An id that the API gives to a tool call, and a thinking block that a gateway left among a message's content.
_CLAUDE_CONTENT = re.compile(rb'"id":\s*"toolu_|"type":\s*"thinking",\s*"thinking":\s*"')
# How LiteLLM and OpenRouter say that an error is Anthropic's.
_ANTHROPIC_ERROR = re.compile(rb'\s*\{\s*"error":.*(?:AnthropicException|"provider_name":\s*"Anthropic")', re.DOTALL)
# LiteLLM puts Gemini's thinking in `thinking_blocks` too, and adds these members to its replies.
_GEMINI_MEMBER = re.compile(rb'"(?:vertex_ai_\w+|thought_signatures)":')


@dataclass(frozen=True, repr=False)
class EndedCall:
    url: str
    route: CallRoute
    # Each body is empty if there was none, or if it could not be read.
    request_body: bytes
    reply_body: bytes
    # Logs the call, or reports why it cannot be logged. Runs once the call is known to be Claude's, which may be later or never.
    keep: Callable[[], None]


class _ModelNames(NamedTuple):
    host: str
    # "" if the request does not show the name.
    requested: str
    # None if the reply names no model, as an error does not.
    replied: str | None


class _HeldCall(NamedTuple):
    names: _ModelNames
    size: int
    keep: Callable[[], None]


def _has_claude_content(body: bytes) -> bool:
    return _CLAUDE_THINKING.search(body) is not None or _CLAUDE_CONTENT.search(body) is not None


def _is_reply_from_claude(names: _ModelNames, reply: bytes) -> bool:
    if may_be_claude(names.replied or "") or _ANTHROPIC_ERROR.match(reply):
        return True
    is_gemini = "gemini" in (names.replied or names.requested).lower() or _GEMINI_MEMBER.search(reply)
    return not is_gemini and _has_claude_content(reply)


def _is_replay_to_claude(names: _ModelNames, call: EndedCall) -> bool:
    """An agent that falls back to another vendor sends Claude's thinking there too, so the names must not speak against it."""
    if is_other_vendor_name(names.requested) or is_other_vendor_name(names.replied or ""):
        return False
    return not _GEMINI_MEMBER.search(call.reply_body) and _has_claude_content(call.request_body)


class CallSorter:
    def __init__(self) -> None:
        # The calls to models that were not Claude, as far as is known by now.
        self.other_vendor_calls = 0
        # The hosts and names by which Claude was asked for. The name "" stands for a host that has served Claude under any name.
        self._aliases: set[tuple[str, str]] = set()
        # The names that Claude's replies had. LiteLLM's proxy repeats the alias there, while OpenRouter names the real model.
        self._reply_names: set[tuple[str, str]] = set()
        self._undecided: Counter[_ModelNames] = Counter()
        # Oldest first.
        self._held: deque[_HeldCall] = deque()
        self._held_bytes = 0

    def forget_calls(self) -> None:
        """For a forked child, whose parent will log the calls that are held."""
        self.other_vendor_calls = 0
        self._undecided = Counter()
        self._held = deque()
        self._held_bytes = 0

    def count_other_vendor_call(self) -> None:
        with shared.condition:
            self.other_vendor_calls += 1

    def sort(self, call: EndedCall, on_lost: Callable[[int], None]) -> None:
        """`on_lost` gets the number of earlier calls that turn out to be Claude's, and that are no longer in memory."""
        replied = find_model_name(call.reply_body)
        requested = read_requested_model(call.url, call.route, call.request_body)
        if requested is None and not call.request_body and call.route != "unknown":
            requested = replied
        if requested is None:
            return
        if is_at_other_vendor(call.url):
            self.count_other_vendor_call()
            return
        names = _ModelNames(find_host(call.url), requested or replied or "", replied)
        is_claude_reply = _is_reply_from_claude(names, call.reply_body)
        shows_claude = is_claude_reply or may_be_claude(names.requested) or _is_replay_to_claude(names, call)
        with shared.condition:
            if not shows_claude and not self._is_known_as_claude(names):
                self._hold(names, call)
                return
            has_learnt = shows_claude and self._learn(names, is_claude_reply)
            released, lost_calls = self._release_known_calls() if has_learnt else ([], 0)
        # These may warn, which code that holds the lock must not.
        if lost_calls:
            on_lost(lost_calls)
        for held in released:
            held.keep()
        call.keep()

    def _learn(self, names: _ModelNames, is_claude_reply: bool) -> bool:
        """Notes the names of a call that shows Claude. Returns whether any of them is new."""
        known_before = len(self._aliases) + len(self._reply_names)
        self._aliases.add((names.host, ""))
        if not may_be_claude(names.requested):
            self._aliases.add((names.host, names.requested))
        if is_claude_reply and names.replied is not None:
            self._reply_names.add((names.host, names.replied))
        return len(self._aliases) + len(self._reply_names) > known_before

    def _is_known_as_claude(self, names: _ModelNames) -> bool:
        host, requested, replied = names
        if (host, requested) not in self._aliases:
            return False
        if replied is None or (host, replied) in self._reply_names:
            return True
        return replied == requested and not is_other_vendor_name(replied)

    def _hold(self, names: _ModelNames, call: EndedCall) -> None:
        self.other_vendor_calls += 1
        if len(self._undecided) >= _MAX_UNDECIDED_GROUPS and names not in self._undecided:
            return
        self._undecided[names] += 1
        if is_other_vendor_name(names.replied or names.requested):
            return
        # The added 1,000 stand for the headers, so that empty calls cannot pile up.
        size = len(call.request_body) + len(call.reply_body) + 1000
        self._held.append(_HeldCall(names, size, call.keep))
        self._held_bytes += size
        while self._held and self._held_bytes > _MAX_HELD_BYTES:
            self._held_bytes -= self._held.popleft().size

    def _release_known_calls(self) -> tuple[list[_HeldCall], int]:
        """Returns the held calls that are now known to be Claude's, and the number of such calls that were not held."""
        # The garbage collector can end another call in the midst of this, so the loops run over copies.
        known_calls = sum(self._undecided.pop(names, 0) for names in list(self._undecided) if self._is_known_as_claude(names))
        held, self._held = self._held, deque()
        released: list[_HeldCall] = []
        for call in held:
            (released if self._is_known_as_claude(call.names) else self._held).append(call)
        self._held_bytes -= sum(call.size for call in released)
        self.other_vendor_calls -= known_calls
        return released, max(0, known_calls - len(released))
