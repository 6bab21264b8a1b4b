"""Decides which requests are logged. The rules are those of `lib/capture/intercept.ts` and `lib/model/api-route.ts`."""

import re
from collections.abc import Container
from urllib.parse import unquote

from .credentials.request_head import clean_url

_BEDROCK = re.compile(r"/model/(.+)/(?:invoke|invoke-with-response-stream|converse|converse-stream|count-tokens)\Z")
_VERTEX = re.compile(r"/publishers/anthropic/models/([^/:]+):(?:raw|streamRaw)Predict\Z")
# A Bedrock ARN can name an inference profile and hide the model, so any ARN can be Claude. Vertex counts tokens as a model.
_CLAUDE_MODEL = re.compile(r"claude|anthropic|opus|sonnet|haiku|fable|mythos|^arn:|^count-tokens\Z", re.IGNORECASE)
_ESCAPED_SEPARATOR = re.compile(r"%(?:3A|2F|40)", re.IGNORECASE)


def is_call_to_claude(method: str, url: str, header_names: Container[str]) -> bool:
    """Whether a request goes to Claude's Messages or token counting. `header_names` is asked for names in lower case."""
    if method.upper() != "POST":
        return False
    address = clean_url(url)
    path = _ESCAPED_SEPARATOR.sub(lambda escape: unquote(escape[0]), address[-2048:]).removesuffix("/")
    if cloud_route := _BEDROCK.search(path) or _VERTEX.search(path):
        return _CLAUDE_MODEL.search(cloud_route[1]) is not None
    if path.endswith(("/v1/messages", "/messages/count_tokens")):
        return True
    # A gateway may use any path, such as `/llm/messages`. A chat app may too, so the `anthropic-version` header decides.
    return address.endswith("/messages") and "anthropic-version" in header_names
