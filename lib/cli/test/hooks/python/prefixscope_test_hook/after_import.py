"""Patches a module when the agent imports it. Importing every HTTP client ahead would slow each start."""

from __future__ import annotations

import importlib.util
import sys
from collections.abc import Callable, Mapping
from importlib.machinery import ModuleSpec
from types import ModuleType
from typing import Any


class _PatchingLoader:
    """Stands in for a module's loader until the module is loaded."""

    def __init__(self, loader: Any, patch: Callable[[Any], None]) -> None:
        self._loader = loader
        self._patch = patch

    def __getattr__(self, name: str) -> Any:
        return getattr(self._loader, name)

    def exec_module(self, module: Any) -> None:
        module.__loader__ = module.__spec__.loader = self._loader
        self._loader.exec_module(module)
        self._patch(module)


class _PatchingFinder:
    def __init__(self, patches: Mapping[str, Callable[[Any], None]]) -> None:
        self._patches = patches
        self._searching: set[str] = set()

    def find_spec(self, name: str, path: object = None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name not in self._patches or name in self._searching:
            return None
        # Let the other finders, the agent's own among them, locate the module.
        self._searching.add(name)
        try:
            spec: Any = importlib.util.find_spec(name)
        finally:
            self._searching.discard(name)
        if spec is None or spec.loader is None or name in sys.modules:
            return None
        spec.loader = _PatchingLoader(spec.loader, self._patches[name])
        found: ModuleSpec = spec
        return found


def patch_after_import(patches: Mapping[str, Callable[[Any], None]]) -> None:
    """Calls each function with the module of that name: now if it is loaded, or else once it has been imported."""
    for name, patch in patches.items():
        if name in sys.modules:
            patch(sys.modules[name])
    sys.meta_path.insert(0, _PatchingFinder(patches))
