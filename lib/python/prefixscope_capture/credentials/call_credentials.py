"""Masks a call's own credentials where its reply quotes them.

Example: after a request with `x-tenant: 7f3a9c1e`, the reply `Unknown tenant 7f3a9c1e` is logged as `Unknown tenant (masked)`.

Invariant: ordinary words survive, because the analysis reads the text of an error. A value is a secret only if its name says so
or if it looks like a key.
"""

import base64
import re
from collections.abc import Iterator, Mapping
from typing import Any
from urllib.parse import parse_qsl, unquote

from .request_body import JsonObject, find_setting_groups, is_client_option, is_secret_setting
from .request_head import KEPT_HEADERS, MASK, find_path_secrets, mask_with_digest, pick_kept_headers

_CREDENTIAL_NAME = re.compile(r"(?<!idempotency[-_])key|token|auth|secret|cookie|pass|credential|^sig|jwt|user_id", re.IGNORECASE)
# Headers whose values are no secrets, even if they look like keys.
_PLAIN_HEADER = re.compile(
    r"^(?:accept|content-|x-stainless-|sec-|host\Z|date\Z|origin\Z|anthropic-)|(?:request|trace|correlation)-?id|idempotency"
)
_URL_SETTING = re.compile(r"api[_-]?base|base_?url", re.IGNORECASE)
_DIGIT = re.compile(r"[0-9]")
_LOOKS_RANDOM = re.compile(r"[0-9]|[a-z][A-Z]|[a-zA-Z]{16}")
_WORD_SEPARATOR = re.compile(r'[\s,;="\\]+')
_BASIC_AUTH = re.compile(r"Basic (\S+)", re.IGNORECASE)
_USER_INFO = re.compile(r"[a-z][\w+.-]*://([^/?#]*)@", re.ASCII | re.IGNORECASE)
_QUERY = re.compile(r"\?([^#]*)")
_COOKIE_NAME = re.compile(r"(?:^|;)[^=;]*=")
_LETTERS_AND_DIGITS = re.compile(r"[a-zA-Z0-9]+")
_OTHER_CHARACTER = re.compile(r"[^a-zA-Z0-9]")

# What is a credential by its shape, and its replacement: `sk-…`, `Bearer …`, `api_key: …`, and a URL's user info and query.
_KNOWN_SHAPES = [
    (re.compile(r"\bsk-[\w.*-]{4,}", re.ASCII), MASK),
    (
        re.compile(
            r"""\b(Bearer |(?:x-api-key|api[ _-]?key|authorization_token)\\*["']? ?[:=] ?\\*["']?)[\w.~+/=*-]{8,}""",
            re.ASCII | re.IGNORECASE,
        ),
        rf"\1{MASK}",
    ),
    (re.compile(r"""(https?://)[^\s"'\\/?@]{1,300}@"""), r"\1"),
    (re.compile(r"""(https?://[^\s"'\\?]{1,2000})\?[^\s"'\\]*"""), r"\1"),
]

_MIN_SECRET_LENGTH = 8
# Under a name such as `x-api-key`, a word this short counts too, if it has a digit.
_MIN_NAMED_SECRET_LENGTH = 4
# A reply may quote only the start of a long secret. This many characters are enough for a match.
_SECRET_PREFIX_LENGTH = 16
_MAX_SECRETS = 200
_MAX_SECRET_LENGTH = 2048


def _is_secret_name(name: str) -> bool:
    return _CREDENTIAL_NAME.search(name) is not None


def _is_secret_word(word: str, has_secret_name: bool) -> bool:
    if has_secret_name:
        return len(word) >= _MIN_SECRET_LENGTH or (len(word) >= _MIN_NAMED_SECRET_LENGTH and _DIGIT.search(word) is not None)
    return len(word) >= _MIN_SECRET_LENGTH and _LOOKS_RANDOM.search(word) is not None and "claude-" not in word


def _decode_password(encoded: str) -> str:
    try:
        user_and_password = base64.b64decode(encoded + "=" * (-len(encoded) % 4), validate=True).decode("latin-1")
    except ValueError:
        user_and_password = encoded
    return user_and_password.split(":", 1)[-1]


def _find_secrets_in_value(value: str, has_secret_name: bool) -> list[str]:
    """For `Basic a2ltOnMzY3IzdA==`, returns both the encoded word and the password inside it, `s3cr3t`."""
    basic = _BASIC_AUTH.fullmatch(value)
    password = _decode_password(basic[1]) if basic else ""
    return [word for word in [password, *_WORD_SEPARATOR.split(value)] if _is_secret_word(word, has_secret_name)]


def _find_secrets_in_url(url: str) -> Iterator[str]:
    if user_info := _USER_INFO.match(url):
        yield from (unquote(word) for word in user_info[1].split(":") if _is_secret_word(word, True))
    yield from (unquote(word) for word in find_path_secrets(url) if _is_secret_word(word, False))
    if query := _QUERY.search(url):
        for name, value in parse_qsl(query[1]):
            yield from _find_secrets_in_value(value, _is_secret_name(name))


def _find_secrets_in_headers(headers: Mapping[str, str]) -> Iterator[str]:
    for name, value in headers.items():
        has_secret_name = _is_secret_name(name)
        if name in KEPT_HEADERS or (not has_secret_name and _PLAIN_HEADER.search(name)):
            continue
        # Only the values of cookies count. A cookie's name may be an ordinary word, such as `messages`.
        text = _COOKIE_NAME.sub(" ", value) if name == "cookie" else value
        yield from _find_secrets_in_value(text, has_secret_name)


def _find_secrets_in_setting(name: str, value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        for key, member in value.items():
            yield from _find_secrets_in_setting(key, member)
    elif isinstance(value, str) and _URL_SETTING.fullmatch(name):
        yield from _find_secrets_in_url(value)
    elif isinstance(value, str) and name.lower() not in KEPT_HEADERS:
        yield from _find_secrets_in_value(value, _is_secret_name(name))


def _find_secrets_in_body(body: JsonObject) -> Iterator[str]:
    groups = find_setting_groups(body)
    server_lists = [settings["mcp_servers"] for settings in groups if isinstance(settings.get("mcp_servers"), list)]
    mcp_servers = [server for servers in server_lists for server in servers if isinstance(server, dict)]
    for settings in [*groups, *mcp_servers]:
        for key, value in settings.items():
            if is_client_option(key) or is_secret_setting(key) or key == "user_id":
                yield from _find_secrets_in_setting(key, value)
    for server in mcp_servers:
        if isinstance(server.get("url"), str):
            yield from _find_secrets_in_url(server["url"])


def _match_any_escaping(text: str) -> str:
    r"""Returns a pattern for the text as it is, and as JSON, a URL or HTML escapes it: `a/b`, `a\/b`, `a%2Fb` and `a&#x2F;b`."""

    def match_character(character: re.Match[str]) -> str:
        code = f"{ord(character[0]):04x}"
        # Up to 7 backslashes, for JSON that is nested three deep in strings.
        return rf"(?:\\{{0,7}}{re.escape(character[0])}|\\{{1,7}}u(?i:{code})|%(?i:{code[2:]})|&#?\w{{2,5}};)"

    return _OTHER_CHARACTER.sub(match_character, text)


def _build_secret_pattern(secret: str) -> str:
    # A short secret could also occur by chance inside a word or a number, so it must stand alone.
    if len(secret) < _MIN_SECRET_LENGTH:
        return rf"(?<![a-zA-Z\d]){_match_any_escaping(secret)}(?![a-zA-Z\d])"
    if len(secret) <= _SECRET_PREFIX_LENGTH:
        return _match_any_escaping(secret)
    prefix = _match_any_escaping(secret[:_SECRET_PREFIX_LENGTH])
    rest = _match_any_escaping(secret[_SECRET_PREFIX_LENGTH:_MAX_SECRET_LENGTH])
    return rf"{prefix}(?:{rest})?[\w~+/=-]*"


class CallCredentials:
    """The credentials of one call. The names of `headers` must be in lower case."""

    def __init__(self, url: str, headers: Mapping[str, str], body: JsonObject) -> None:
        found = dict.fromkeys([*_find_secrets_in_body(body), *_find_secrets_in_url(url), *_find_secrets_in_headers(headers)])
        found.pop(MASK, None)
        # The longest comes first, because one secret can be the start of another.
        secrets = sorted(list(found)[:_MAX_SECRETS], key=len, reverse=True)
        # No escaping changes letters and digits, so every quotation of a secret has these pieces.
        self._pieces = {secret: _LETTERS_AND_DIGITS.findall(secret[:_SECRET_PREFIX_LENGTH]) for secret in secrets}

    def are_quoted_in(self, text: str) -> bool:
        pattern = self._compile_pattern(text)
        return pattern is not None and pattern.search(text) is not None

    def mask(self, text: str) -> str:
        """Keeps JSON text valid: a secret of digits alone may stand there as a number, so it becomes 0 and not `(masked)`."""
        pattern = self._compile_pattern(text)
        return pattern.sub(lambda quote: "0" if quote[0].isdigit() else MASK, text) if pattern else text

    def mask_error(self, text: str) -> str:
        """Like `mask`, for an error. An error can also quote the gateway's own keys, which the request does not show."""
        masked = self.mask(text)
        for shape, replacement in _KNOWN_SHAPES:
            masked = shape.sub(replacement, masked)
        return masked

    def keep_headers(self, headers: Mapping[str, str]) -> dict[str, str]:
        """Returns the reply's headers that a log may hold. A credential becomes a digest, so that two ids stay distinct."""
        kept = pick_kept_headers(headers)
        for name, value in kept.items():
            if pattern := self._compile_pattern(value):
                kept[name] = pattern.sub(lambda quote: mask_with_digest(quote[0]), value)
        return kept

    def _compile_pattern(self, text: str) -> re.Pattern[str] | None:
        """Leaves out the secrets that the text cannot quote. Compiling takes milliseconds, and AWS signs each call anew."""
        secrets = [secret for secret, pieces in self._pieces.items() if all(piece in text for piece in pieces)]
        return re.compile("|".join(map(_build_secret_pattern, secrets)), re.ASCII) if secrets else None
