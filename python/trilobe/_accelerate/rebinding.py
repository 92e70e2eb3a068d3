"""Another library's functions, with some of their global names bound to ours.

The library itself is never patched: other threads, and the original, go on as before.
"""

import types
from collections.abc import Collection, Mapping
from typing import Any


def rebound(function: Any, names: dict[str, Any]) -> Any:
    """The same code, with `names` as its globals."""
    twin = types.FunctionType(
        function.__code__, names, function.__name__, function.__defaults__, function.__closure__
    )
    twin.__kwdefaults__ = function.__kwdefaults__
    return twin


class Mirror:
    """Twins of whole modules, which call one another, and the replacements in place of others."""

    def __init__(self, modules: Collection[str], replacements: Mapping[Any, Any]) -> None:
        self.modules = modules
        self.twins: dict[Any, Any] = dict(replacements)
        self.namespaces: dict[str, dict[str, Any]] = {}

    def _namespace(self, names: dict[str, Any]) -> dict[str, Any]:
        if (twin := self.namespaces.get(names["__name__"])) is None:
            twin = self.namespaces[names["__name__"]] = {}
            twin.update({name: self.of(value) for name, value in list(names.items())})
        return twin

    def twin_of(self, function: Any) -> Any:
        """Also of one that is replaced."""
        return rebound(function, self._namespace(function.__globals__))

    def of(self, value: Any) -> Any:
        if type(value) not in (types.FunctionType, types.ModuleType):
            return value
        if value in self.twins:
            return self.twins[value]
        if isinstance(value, types.ModuleType):
            if value.__name__ not in self.modules:
                return value
            twin = self.twins[value] = types.ModuleType(value.__name__)
            vars(twin).update({name: self.of(each) for name, each in list(vars(value).items())})
            return twin
        if value.__globals__["__name__"] not in self.modules:
            return value
        return self.twins.setdefault(value, self.twin_of(value))
