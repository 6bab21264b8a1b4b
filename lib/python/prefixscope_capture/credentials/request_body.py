"""Masks the credentials in a request's body, in two passes.

1. The first walks the whole body for `authorization_token`, `metadata.user_id`, MCP headers, and the URLs of media and MCP.
2. The second looks only beside the prompt, for what SDKs and gateways put there, such as `api_key` and `client_secret`.
"""

import re
from typing import Any

from .request_head import MASK, mask_path, mask_query

JsonObject = dict[str, Any]

# Members that hold the user's own data. Nothing inside them is masked.
_OPAQUE_KEYS = frozenset({"input", "input_schema", "input_examples"})
# The members of a body that hold further settings. LiteLLM's proxy takes whole deployments, with their keys, in the last four.
_NESTED_SETTINGS = (
    "metadata",
    "extra_body",
    "additionalModelRequestFields",
    "litellm_metadata",
    "user_config",
    "model_list",
    "litellm_params",
    "fallbacks",
)

# Options that an SDK takes in the same object as the body. The API defines none of them, so they are left out of a log.
_CLIENT_OPTION = re.compile(
    r"(?:extra_|default_)?(?:headers|query)|(?:x-)?api[_-]?(?:key|base)|auth_?token|authorization|base_?url"
    r"|aws_\w+|vertex_credentials|timeout",
    re.ASCII | re.IGNORECASE,
)
# How the names of a gateway's credentials end, as in `azure_ad_token` or `client_secret`.
_SECRET_NAME = re.compile(
    r"(?:(?:api|access|secret|private)[_-]?key|(?:access|ad|api|auth|authorization|bearer|session)[_-]?token"
    r"|secret|password|credentials?|^(?:token|headers|user|safety_identifier))\Z",
    re.ASCII | re.IGNORECASE,
)
# Starts at the underscore, since a pattern that starts with a quotation mark would stop far more often.
_SECRET_MEMBER = re.compile(rb'_(?:token"(?<="authorization_token")|id"(?<="user_id"))')
# A URL with a query, a fragment or user info, or with an escape that may hide one.
_MASKABLE_URL = re.compile(rb'"url"\s*:\s*"[^"?#@\\]*[?#@\\]')
_URL_TYPE = re.compile(rb'"type"\s*:\s*"url"|"image_url"')


def is_client_option(key: str) -> bool:
    # `extra_body` itself stays, because an import merges its members into the body, as the SDK does.
    return _CLIENT_OPTION.fullmatch(key) is not None or (key != "extra_body" and key.lower() == "extra_body")


def is_secret_setting(key: str) -> bool:
    return _SECRET_NAME.search(key) is not None


def may_hold_credential(key: str, body: bytes, place: slice) -> bool:
    """A quick test of one member of a body. If it returns False, the member holds no credential and need not be parsed."""
    if (
        key in (*_NESTED_SETTINGS, "mcp_servers", "user_id", "type", "url", "image_url", "server_url")
        or is_client_option(key)
        or is_secret_setting(key)
    ):
        return True

    def holds(word: bytes) -> bool:
        return body.find(word, place.start, place.stop) >= 0

    def matches(pattern: re.Pattern[bytes]) -> bool:
        return pattern.search(body, place.start, place.stop) is not None

    if matches(_SECRET_MEMBER) and (holds(b'"authorization_token"') or holds(b'"metadata"')):
        return True
    if holds(b'"mcp"'):
        return True
    return holds(b'"url"') and matches(_MASKABLE_URL) and matches(_URL_TYPE)


def find_setting_groups(body: JsonObject) -> list[JsonObject]:
    """Returns the body itself and the nested objects that hold settings too, such as `metadata`."""
    values = [body.get(key) for key in _NESTED_SETTINGS]
    items = [item for value in values for item in (value if isinstance(value, list) else [value])]
    nested = [item for item in items if isinstance(item, dict)]
    return [body, *(group for settings in nested for group in find_setting_groups(settings))]


def _mask_secret_members(value: Any, parent_key: str | None = None) -> Any:
    if isinstance(value, list):
        return [_mask_secret_members(item) for item in value]
    if not isinstance(value, dict):
        return value
    masked: JsonObject = {}
    for key, member in value.items():
        is_secret = key == "authorization_token" or (key == "user_id" and parent_key == "metadata")
        if is_secret and member is not None:
            masked[key] = MASK
        elif key == "url" and (parent_key == "image_url" or value.get("type") == "url") and isinstance(member, str):
            masked[key] = mask_query(member)
        elif key in ("headers", "server_url") and value.get("type") == "mcp" and member is not None:
            # In the chat shape, an MCP server is a tool.
            masked[key] = mask_path(mask_query(member)) if key == "server_url" and isinstance(member, str) else MASK
        else:
            masked[key] = member if key in _OPAQUE_KEYS else _mask_secret_members(member, key)
    return masked


def _mask_mcp_server(server: JsonObject) -> JsonObject:
    masked = {key: MASK if is_secret_setting(key) and value is not None else value for key, value in server.items()}
    if isinstance(server.get("url"), str):
        masked["url"] = mask_path(mask_query(server["url"]))
    return masked


def _mask_settings(settings: JsonObject) -> JsonObject:
    masked: JsonObject = {}
    for key, value in settings.items():
        if is_client_option(key):
            continue
        if is_secret_setting(key) and value is not None:
            masked[key] = MASK
        elif key == "mcp_servers" and isinstance(value, list):
            masked[key] = [_mask_mcp_server(server) if isinstance(server, dict) else server for server in value]
        elif key in _NESTED_SETTINGS and isinstance(value, dict):
            masked[key] = _mask_settings(value)
        elif key in _NESTED_SETTINGS and isinstance(value, list):
            masked[key] = [_mask_settings(item) if isinstance(item, dict) else item for item in value]
        else:
            masked[key] = value
    return masked


def mask_body(body: JsonObject) -> JsonObject:
    """Returns a copy after both passes."""
    return _mask_settings(_mask_secret_members(body))
