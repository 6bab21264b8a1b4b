"""Runs a function on a module once that module is imported, without causing the import."""

import importlib
import importlib.util
import sys
import threading
from collections.abc import Callable, Mapping, Sequence
from contextlib import suppress
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any

OnImport = Callable[[ModuleType], None]


class _NotifyingLoader:
    """Stands in for a module's loader until the module runs."""

    def __init__(self, loader: Any, on_import: OnImport) -> None:
        self._loader = loader
        self._on_import = on_import

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: ModuleType) -> None:
        spec: Any = module.__spec__
        if spec and spec.loader is self:
            spec.loader = module.__loader__ = self._loader
        self._loader.exec_module(module)
        self._on_import(module)


class _NotifyingFinder:
    """Leaves the finding to the other finders, which may be other libraries' import hooks."""

    def __init__(self, callbacks: Mapping[str, OnImport]) -> None:
        self._callbacks = callbacks
        self._searches: set[tuple[int, str]] = set()

    def find_spec(self, name: str, path: Sequence[str] | None = None, target: ModuleType | None = None) -> ModuleSpec | None:
        search = (threading.get_ident(), name)
        if name not in self._callbacks or search in self._searches:
            return None
        self._searches.add(search)
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._searches.discard(search)
        if spec and hasattr(spec.loader, "exec_module"):
            spec.loader = _NotifyingLoader(spec.loader, self._callbacks[name])  # type: ignore[assignment]
        return spec


def watch_imports(callbacks: Mapping[str, OnImport]) -> None:
    """`callbacks` maps the names of modules to functions, which may be called more than once for a module."""
    sys.meta_path.insert(0, _NotifyingFinder(callbacks))
    for name, on_import in callbacks.items():
        if name in sys.modules:
            # If another thread is still running the module, this waits for it.
            with suppress(ImportError):
                on_import(importlib.import_module(name))
