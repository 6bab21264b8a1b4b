"""Tells calls to a model from other traffic. `call_sorter.py` then decides whose model it is.

The rules are those of `lib/capture/model-calls.ts`, and of `api-route.ts` and `other-vendors.ts` in `lib/model`.
"""

import re
from collections.abc import Container
from typing import Literal
from urllib.parse import unquote

from .credentials.request_head import clean_url
from .json_text import decode_text, locate_members, parse_json

# The API that a POST's URL points to. Only `messages` and `other_vendor` also say whose model answers.
CallRoute = Literal["messages", "other_vendor", "chat", "responses", "completions", "batch", "unknown"]

_OTHER_API = "Use the Messages API or /chat/completions, or log the gateway's own calls to Claude."

# What the user is told when a call to Claude takes a route that cannot be logged.
UNREADABLE_ROUTES: dict[CallRoute, str] = {
    "responses": f"Calls to Claude through OpenAI's Responses API cannot be logged. {_OTHER_API}",
    "completions": f"Calls to Claude through a legacy completions API cannot be logged. {_OTHER_API}",
    "batch": (
        "Message Batches are not logged. Save each batch's requests and results as JSON Lines, and import the two files together."
    ),
    "unknown": (
        "Calls that name Claude go to a path of no known API, and cannot be logged. "
        "Use a path that ends in /v1/messages or /chat/completions, or log the gateway's own calls to Claude."
    ),
}

_BEDROCK = re.compile(r"/model/(.+)/(?:invoke|invoke-with-response-stream|converse|converse-stream|count-tokens)\Z")
_VERTEX = re.compile(r"/publishers/anthropic/models/([^/:]+):(?:raw|streamRaw)Predict\Z")
_ESCAPED_SEPARATOR = re.compile(r"%(?:3A|2F|40)", re.IGNORECASE)
_HOST = re.compile(r"[a-z][\w+.-]*://([^/]*)", re.IGNORECASE)

# A Bedrock ARN can name an inference profile and hide the model, so any ARN can be Claude.
_CLAUDE_MODEL = re.compile(r"claude|anthropic|opus|sonnet|haiku|fable|mythos|^arn:", re.IGNORECASE)
_OTHER_VENDOR_NAME = re.compile(
    r"(?:^|[/.])(?:gpt-|chatgpt|o\d(?:-|\Z)|gemini|gemma|llama|mistral|deepseek|qwen|grok|nova-|titan-|kimi|glm-|text-embedding)",
    re.IGNORECASE,
)
_OTHER_VENDOR_HOST = re.compile(
    r"(?:^|\.)(?:api\.openai\.com|openai\.azure\.com|generativelanguage\.googleapis\.com|mistral\.ai|x\.ai|deepseek\.com"
    r"|groq\.com|together\.(?:xyz|ai)|fireworks\.ai|cerebras\.ai|cohere\.(?:com|ai)|moonshot\.(?:ai|cn)|z\.ai"
    r"|dashscope(?:-intl)?\.aliyuncs\.com)(?::\d+)?\Z",
    re.IGNORECASE,
)

# Where the APIs take their prompt. Telemetry can name a model too, but has none of these.
_PROMPT_MEMBERS = ("messages", "prompt", "input", "contents", "modelInput")
# A body with a prompt and one of these is a logger's record of a call.
_RESULT_MEMBERS = ("response", "output", "choices", "usage")
_MODEL_MEMBER = re.compile(rb'"model(?:Id)?":\s*"([^"\\]{1,200})"')
_MODEL_IN_PATH = re.compile(r"/(?:models?|deployments|serving-endpoints)/([^/]{1,200})")
# A gateway's token counters, such as `/utils/token_counter` and `/responses/input_tokens`, add no turn to a conversation.
_TOKEN_COUNTER = re.compile(r"token[^/]*/?\Z", re.IGNORECASE)


def may_be_claude(model: str) -> bool:
    return _CLAUDE_MODEL.search(model) is not None


def is_other_vendor_name(model: str) -> bool:
    """A gateway can give Claude any name, so only these well-known names suggest that a model is another vendor's."""
    return _OTHER_VENDOR_NAME.search(model) is not None


def find_host(url: str) -> str:
    """Returns `gateway.example:4000`, or "" for a relative URL."""
    host = _HOST.match(clean_url(url))
    return host[1] if host else ""


def is_at_other_vendor(url: str) -> bool:
    """Whether the host is a vendor's own API, which never serves Claude."""
    return _OTHER_VENDOR_HOST.search(find_host(url)) is not None


def _classify_openai_path(path: str) -> CallRoute:
    if path.endswith("/chat/completions"):
        return "chat"
    if path.endswith("/responses"):
        return "responses"
    return "completions" if path.endswith(("/completions", "/v1/complete")) else "unknown"


def classify_route(url: str, header_names: Container[str]) -> CallRoute:
    """`header_names` is asked for names in lower case."""
    path = _ESCAPED_SEPARATOR.sub(lambda escape: unquote(escape[0]), clean_url(url)[-2048:]).removesuffix("/")
    if cloud_route := _BEDROCK.search(path) or _VERTEX.search(path):
        # Vertex counts tokens as a model.
        return "messages" if cloud_route[1] == "count-tokens" or may_be_claude(cloud_route[1]) else "other_vendor"
    if path.endswith(("/v1/messages", "/messages/count_tokens")):
        return "messages"
    if path.endswith("/messages/batches"):
        return "batch"
    # A gateway may use any path, such as `/llm/messages`. A chat app may too, so the `anthropic-version` header decides.
    if path.endswith("/messages") and "anthropic-version" in header_names:
        return "messages"
    route = _classify_openai_path(path)
    return "other_vendor" if route != "unknown" and is_at_other_vendor(url) else route


def find_model_name(text: bytes) -> str | None:
    """Returns the first model that a text names. The text may be a stream of events, or JSON that is cut off."""
    member = _MODEL_MEMBER.search(text)
    return decode_text(member[1]) if member else None


def _may_name_model(url: str, body: bytes) -> bool:
    return _MODEL_MEMBER.search(body) is not None or _MODEL_IN_PATH.search(clean_url(url)) is not None


def may_be_model_call(url: str, route: CallRoute, body: bytes | None) -> bool:
    """A quick test of a POST. If it returns False, the request is other traffic. `body` is None if it cannot be copied."""
    if route in ("messages", "other_vendor", "chat"):
        return True
    if route == "unknown" and not (body and body[:64].lstrip().startswith(b"{")):
        return False
    return body is None or _may_name_model(url, body)


def _locate_members_or_none(body: bytes) -> dict[str, slice] | None:
    try:
        return locate_members(body)
    except (ValueError, RecursionError):
        return None


def _is_damaged_request(text: bytes) -> bool:
    """For text that is not JSON: whether it is one request that was cut or spoilt, and not a form or JSON Lines."""
    return text.startswith(b"{") and b'"messages":' in text and b"\n{" not in text


def read_requested_model(url: str, route: CallRoute, body: bytes) -> str | None:
    """Returns the model that a POST asks for, "" if it calls a model and does not show which, or None if it is other traffic."""
    is_worth_parsing = route == "chat" or (route != "batch" and _may_name_model(url, body))
    places = _locate_members_or_none(body) if is_worth_parsing else None
    path = clean_url(url)
    in_path = _MODEL_IN_PATH.search(path)
    fallback = in_path[1] if in_path else "" if route == "chat" else None
    if places is None:
        if route == "unknown" and not _is_damaged_request(body):
            return None
        return find_model_name(body) or fallback
    if route == "unknown":
        has_prompt = any(member in places for member in _PROMPT_MEMBERS)
        if not has_prompt or any(member in places for member in _RESULT_MEMBERS) or _TOKEN_COUNTER.search(path):
            return None
    values = [body[places[key]] for key in ("model", "modelId") if key in places]
    return next((str(parse_json(decode_text(value))) for value in values if value.startswith(b'"')), fallback)
