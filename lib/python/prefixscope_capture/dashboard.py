"""The client of a dashboard's `POST /api/imports`.

It uses `http.client`, which follows no redirect and reads no proxy variable, so the token goes to the dashboard's address alone.
"""

import http.client
import re
import ssl
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from email.utils import mktime_tz, parsedate_tz
from functools import cache
from urllib.parse import quote, urlencode, urlsplit

from .credentials.call_credentials import CallCredentials
from .json_text import decode_text, parse_json

# The server sends this status only after it has committed the upload.
_UPLOAD_STORED = 201
_MAX_ANSWER_BYTES = 1024 * 1024
_MAX_REASON_LENGTH = 1000


class UploadError(Exception):
    """The dashboard did not store an upload. The message is a whole sentence."""


class RetryableError(UploadError):
    """An upload failed in a way that may pass: a 5xx, a 429, or no answer."""

    def __init__(self, message: str, retry_after_seconds: float = 0, *, has_timed_out: bool = False) -> None:
        super().__init__(message)
        self.retry_after_seconds = retry_after_seconds
        self.has_timed_out = has_timed_out


def parse_retry_after(header: str) -> float:
    """The header holds seconds ("120") or a date ("Mon, 05 Oct 2026 09:00:00 GMT"). Returns seconds from now, or 0."""
    if re.fullmatch(r"[0-9]+(?:\.[0-9]+)?", header):
        return float(header)
    with suppress(ValueError, OverflowError):
        if date := parsedate_tz(header):
            return max(0, mktime_tz(date) - time.time())
    return 0


@cache
def _load_certificates() -> ssl.SSLContext:
    return ssl.create_default_context()


class Dashboard:
    def __init__(self, url: str, token: str | None, labels: Sequence[tuple[str, str]]) -> None:
        """`labels` are query parameters, such as `("tag", "ci")`. Raises `ValueError` for a malformed address or token."""
        address = urlsplit(url.strip())
        self._token = (token or "").strip()
        if address.scheme not in ("http", "https") or not address.hostname or re.search(r"[@\s]", address.netloc):
            raise ValueError("Not a plain web address")
        if not (self._token.isascii() and self._token.isprintable()):
            raise ValueError("No request could carry this token")
        self.origin = f"{address.scheme}://{address.netloc}"
        self._is_https = address.scheme == "https"
        self._host = address.hostname
        self._port = address.port or (443 if self._is_https else 80)
        path = quote(address.path.removesuffix("/"), safe="/%") + "/api/imports"
        self.upload_url = self.origin + path
        self._target = f"{path}?{urlencode([('name', 'capture.jsonl'), *labels])}"
        # Whether the latest upload got a connection. If not, another is likely to fail or hang too.
        self.is_reachable = True

    def upload(self, lines: Sequence[bytes], timeout_seconds: float) -> None:
        """Makes one attempt, and raises `UploadError` unless the lines were stored."""
        try:
            status, retry_after, answer = self._post(lines, timeout_seconds)
        except ssl.SSLCertVerificationError as error:
            raise RetryableError(
                f"The certificate of {self.origin} is not trusted. Set SSL_CERT_FILE to its issuer's."
            ) from error
        except (OSError, ValueError, http.client.HTTPException) as error:
            raise RetryableError(f"No answer from {self.origin}.", has_timed_out=isinstance(error, TimeoutError)) from error
        if status == _UPLOAD_STORED:
            return
        message = f"{self.origin} answered {status}. {self._explain_refusal(answer)}"
        if status >= 500 or status == 429:
            raise RetryableError(message, parse_retry_after(retry_after))
        raise UploadError(message)

    def _post(self, lines: Sequence[bytes], timeout_seconds: float) -> tuple[int, str, bytes]:
        """Returns the answer's status, `Retry-After` and body."""
        headers = {"content-type": "application/octet-stream", "content-length": str(sum(map(len, lines)))}
        if self._token:
            headers["authorization"] = f"Bearer {self._token}"
        with closing(self._create_connection(timeout_seconds)) as connection:
            self.is_reachable = False
            connection.connect()
            self.is_reachable = True
            # A busy server may answer and hang up before it has read the body. Its answer can still be read.
            with suppress(ConnectionError, ssl.SSLError):
                connection.request("POST", self._target, lines, headers)
            with connection.getresponse() as response:
                answer = b""
                with suppress(OSError, http.client.HTTPException):
                    answer = response.read(_MAX_ANSWER_BYTES)
                return response.status, response.getheader("retry-after", ""), answer

    def _create_connection(self, timeout_seconds: float) -> http.client.HTTPConnection:
        if self._is_https:
            return http.client.HTTPSConnection(self._host, self._port, timeout=timeout_seconds, context=_load_certificates())
        return http.client.HTTPConnection(self._host, self._port, timeout=timeout_seconds)

    def _explain_refusal(self, answer: bytes) -> str:
        """Returns one line that is safe to print, and ends as a sentence does."""
        try:
            message = str(parse_json(decode_text(answer))["error"]["message"])
        except (ValueError, LookupError, TypeError, RecursionError):
            return "Check the `url` option."
        # A proxy in front of the dashboard may quote the token in its error.
        masked = CallCredentials(self.upload_url, {"authorization": self._token}, {}).mask(message)
        line = " ".join(masked.split())[:_MAX_REASON_LENGTH]
        reason = "".join(character if character.isprintable() else "\ufffd" for character in line)
        return reason if reason.endswith((".", "?")) else f"{reason}."
