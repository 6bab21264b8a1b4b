"""Checks the options of `capture`. A wrong one is left out with a warning, so that logging never keeps an agent from starting."""

import os
import re
from collections.abc import Iterable
from typing import TypedDict

from .dashboard import Dashboard
from .warner import Warner

# The limits of `lib/log/tags.ts`. A dashboard would refuse every upload with a tag that is past them.
_MAX_TAGS = 20
_MAX_TAG_LENGTH = 50
_MAX_NAME_LENGTH = 200
_CONTROL_CHARACTER = re.compile(r"[\x00-\x1f\x7f-\x9f\ud800-\udfff]")


class Labels(TypedDict, total=False):
    """What a log line says about its session, in the member `prefixscope`."""

    tags: list[str]
    service: str
    release: str


def _find_label_fault(noun: str, label: str, max_length: int) -> str | None:
    if not label:
        return f"A {noun} cannot be empty."
    if _CONTROL_CHARACTER.search(label):
        return f"A {noun} must be one line of text."
    # The server counts UTF-16 code units.
    if len(label.encode("utf-16-le")) // 2 > max_length:
        return f"A {noun} can have at most {max_length} characters."
    return None


def _keep_valid_tags(tags: object, warner: Warner) -> list[str]:
    listed = tags if isinstance(tags, Iterable) and not isinstance(tags, str) else [tags]
    kept = []
    for index, tag in enumerate(dict.fromkeys(str(tag).strip() for tag in listed)):
        is_too_many = index >= _MAX_TAGS
        fault = f"A session can have at most {_MAX_TAGS} tags." if is_too_many else _find_label_fault("tag", tag, _MAX_TAG_LENGTH)
        if fault:
            warner.warn_once(f"A tag was ignored. {fault}")
        else:
            kept.append(tag)
    return kept


def _keep_valid_name(noun: str, value: object, warner: Warner) -> str | None:
    name = "" if value is None else str(value).strip()
    if name and (fault := _find_label_fault(noun, name, _MAX_NAME_LENGTH)):
        warner.warn(f"`{noun}` was ignored. {fault}")
        return None
    return name


def read_labels(tags: object, service: object, release: object, warner: Warner) -> Labels:
    labels: Labels = {}
    if tags and (valid_tags := _keep_valid_tags(tags, warner)):
        labels["tags"] = valid_tags
    if valid_service := _keep_valid_name("service", service, warner):
        labels["service"] = valid_service
    if valid_release := _keep_valid_name("release", release, warner):
        labels["release"] = valid_release
    return labels


def read_path(file: str | os.PathLike[str] | None, warner: Warner) -> str | None:
    """Returns an absolute path, since an agent may change its working directory."""
    if not file:
        return None
    try:
        path = os.path.abspath(os.fsdecode(file))
        if "\0" not in path:
            return path
    except (TypeError, OSError):
        pass
    warner.warn("Nothing is written to a file. `file` must be a path.")
    return None


def read_dashboard(url: str | None, token: str | None, labels: Labels, warner: Warner) -> Dashboard | None:
    if not url:
        return None
    tags = [("tag", tag) for tag in labels.get("tags", [])]
    names = [(key, value) for key, value in labels.items() if isinstance(value, str)]
    try:
        return Dashboard(str(url), token, tags + names)
    except (ValueError, AttributeError, TypeError):
        warner.warn(
            "Nothing is sent to the dashboard. `url` must be an http or https address without a password, "
            "and `token` must be an API token."
        )
        return None


def read_queue_size(max_queue_mb: object, warner: Warner) -> float | None:
    if isinstance(max_queue_mb, int | float) and max_queue_mb > 0:
        return max_queue_mb
    if max_queue_mb is not None:
        warner.warn("`max_queue_mb` was ignored. It must be a number above 0.")
    return None
