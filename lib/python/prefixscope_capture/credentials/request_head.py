"""Removes the credentials in a request's URL and headers."""

import re
import struct
from collections.abc import Mapping

MASK = "(masked)"

# An allow-list: no other header is ever logged.
KEPT_HEADERS = frozenset(
    {
        "anthropic-beta",
        "anthropic-version",
        "anthropic-thinking-prefix-mismatch",
        "user-agent",
        "x-stainless-helper",
        "request-id",
        "x-request-id",
        "x-amzn-requestid",
        "x-claude-code-session-id",
        "x-session-id",
        "x-conversation-id",
        "x-litellm-session-id",
    }
)

_USER_INFO = re.compile(r"^([a-z][\w+.-]*://)[^/?#]*@", re.ASCII | re.IGNORECASE)
_QUERY_AND_FRAGMENT = re.compile(r"[?#].*", re.DOTALL)
_MASKED_QUERY = re.compile(r"#query-[\w-]{8}", re.ASCII)
_URL_PARTS = re.compile(r"((?:[a-z][\w+.-]*://)?[^/?#]*)([^?#]*)(.*)", re.ASCII | re.IGNORECASE | re.DOTALL)

# Nothing marks a key in a path, so every segment of 8 characters or more is treated as a key unless it is a plain one.
_LONG_SEGMENT = re.compile(r"[^/]{8,}")
_PLAIN_SEGMENT = re.compile(r"masked-[0-9a-f]{8}|messages|anthropic|converse|completions|responses|projects|locations|streamable")
# The end of a path that the API itself defines. It is never masked, because it names the model and the region.
_API_ROUTE = re.compile(
    r"/(?:model/.+/(?:invoke|converse|count-tokens)[a-z-]*"
    r"|(?:locations/[^/]+/)?publishers/anthropic/.+"
    r"|messages/(?:count_tokens|batches.*))/?\Z"
)


def pick_kept_headers(headers: Mapping[str, str]) -> dict[str, str]:
    """Returns the headers that a log may hold. Their names must be in lower case."""
    return {name: value for name, value in headers.items() if name in KEPT_HEADERS}


def clean_url(url: str) -> str:
    """Removes the user info, the query and the fragment."""
    return _QUERY_AND_FRAGMENT.sub("", _USER_INFO.sub(r"\1", url))


def compute_short_digest(text: str) -> str:
    """FNV-1a, as 8 hex digits. It runs over UTF-16 code units, so that a URL gets the same digest as in JavaScript."""
    digest = 0x811C9DC5
    for (code_unit,) in struct.iter_unpack("<H", text.encode("utf-16-le", "surrogatepass")):
        digest = ((digest ^ code_unit) * 0x01000193) & 0xFFFFFFFF
    return f"{digest:08x}"


def mask_with_digest(secret: str) -> str:
    """Returns a mask such as `masked-1bcc00b3`, which unlike `MASK` keeps different values different."""
    return f"masked-{compute_short_digest(secret)}"


def mask_query(url: str) -> str:
    """Like `clean_url`, but appends a digest, so that a signed URL that changes between turns still shows as an edit."""
    if url.startswith("data:"):
        return url
    clean = clean_url(url)
    if clean == url or _MASKED_QUERY.fullmatch(url.replace(clean, "", 1)):
        return url
    return f"{clean}#query-{compute_short_digest(url)}"


def _split_url(url: str) -> tuple[str, str, str]:
    """Splits `https://gw.example/abc/model/claude/invoke?a=1` into `https://gw.example`, `/abc` and the rest."""
    origin, path, query = _URL_PARTS.findall(url)[0]
    match = _API_ROUTE.search(path[-2048:])
    route = match[0] if match else ""
    return origin, path.removesuffix(route), route + query


def find_path_secrets(url: str) -> list[str]:
    """Returns the segments that `mask_path` would mask."""
    _, custom_path, _ = _split_url(url)
    return [segment for segment in _LONG_SEGMENT.findall(custom_path) if not _PLAIN_SEGMENT.fullmatch(segment)]


def mask_path(url: str) -> str:
    """Masks what may be a key in a path: `/s/c4nary-mcp/sse` becomes `/s/masked-1bcc00b3/sse`."""

    def mask_segment(segment: re.Match[str]) -> str:
        return segment[0] if _PLAIN_SEGMENT.fullmatch(segment[0]) else mask_with_digest(segment[0])

    origin, custom_path, rest = _split_url(url)
    return origin + _LONG_SEGMENT.sub(mask_segment, custom_path) + rest


def to_logged_url(url: str) -> str:
    return mask_path(clean_url(url))
