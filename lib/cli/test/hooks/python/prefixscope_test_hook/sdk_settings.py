"""Lets a setting in the agent's code win over a variable that the test sets, where Anthropic's SDK would refuse both."""

from __future__ import annotations

import functools
import os
from typing import Any

from .after_import import patch_after_import

_AWS_CREDENTIALS = ("aws_access_key", "aws_secret_key", "aws_session_token", "aws_profile")

# For each module: its client, the variable, the arguments that rule it out, and another variable that does.
_CONFLICTS = {
    "anthropic.lib.bedrock._client": ("AnthropicBedrock", "AWS_BEARER_TOKEN_BEDROCK", _AWS_CREDENTIALS, None),
    "anthropic.lib.foundry": ("AnthropicFoundry", "ANTHROPIC_FOUNDRY_BASE_URL", ("resource",), "ANTHROPIC_FOUNDRY_RESOURCE"),
}


def _hide_variable(client_class: Any, variable: str, arguments: tuple[str, ...], rival_variable: str | None) -> None:
    initialise = client_class.__init__

    @functools.wraps(initialise)
    def initialise_without_conflict(self: Any, *args: Any, **kwargs: Any) -> None:
        # The variable stays away, because the client reads it again whenever it copies itself.
        if any(kwargs.get(name) is not None for name in arguments) or (rival_variable and rival_variable in os.environ):
            os.environ.pop(variable, None)
        initialise(self, *args, **kwargs)

    client_class.__init__ = initialise_without_conflict


def _patch_clients(module: Any) -> None:
    class_name, variable, arguments, rival_variable = _CONFLICTS[module.__name__]
    for name in (class_name, f"Async{class_name}"):
        if hasattr(module, name):
            _hide_variable(getattr(module, name), variable, arguments, rival_variable)


def prefer_settings_in_code() -> None:
    patch_after_import(dict.fromkeys(_CONFLICTS, _patch_clients))
