"""Which module gets which patch."""

from collections.abc import Callable
from functools import partial
from types import ModuleType

from ..process import process
from ..shared_lock import shared
from .aiobotocore_hook import patch_aiobotocore
from .botocore_hook import patch_botocore
from .httpx_hook import patch_httpx
from .imports import watch_imports
from .other_clients import patch_aiohttp, patch_http_client, patch_urllib3

# A module, a class of it that the patch changes, and the patch. aiobotocore's other backend is httpx.
_PATCHES: list[tuple[str, str, Callable[[ModuleType], None]]] = [
    ("httpx._client", "Client", patch_httpx),
    ("httpx2._client", "Client", patch_httpx),
    ("botocore.httpsession", "URLLib3Session", patch_botocore),
    ("aiobotocore.httpsession", "AIOHTTPSession", patch_aiobotocore),
    ("http.client", "HTTPConnection", patch_http_client),
    ("urllib3.connection", "HTTPConnection", patch_urllib3),
    ("aiohttp.client", "ClientSession", patch_aiohttp),
]

# `httpx2.alias_httpx` gives one class two modules' names, so the classes are what is patched once.
_patched_classes: set[type] = set()
_is_installed = False


def _patch_once(class_name: str, patch: Callable[[ModuleType], None], module: ModuleType) -> None:
    try:
        with shared.condition:
            patched_class = getattr(module, class_name)
            if patched_class not in _patched_classes:
                _patched_classes.add(patched_class)
                patch(module)
    except Exception:
        package, _, _ = module.__name__.partition(".")
        for log in process.active_logs:
            log.warner.warn_once(
                f"Calls through {package} are not logged, because this version of it is not supported. Use `prefixscope record`."
            )


def install_hooks() -> None:
    global _is_installed
    with shared.condition:
        if _is_installed:
            return
        _is_installed = True
    watch_imports({name: partial(_patch_once, class_name, patch) for name, class_name, patch in _PATCHES})
