"""Long-term memory and task continuity for coding agents."""

from mnemark.core.version import VERSION as __version__

# A warm hook imports this package and little else, so `typing` and the API load only when asked for.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from mnemark.api.memory import Memory
    from mnemark.core.caller import Caller
    from mnemark.core.errors import MnemarkError

__all__ = ["Caller", "Memory", "MnemarkError", "__version__"]

_MODULES = {"Caller": "core.caller", "Memory": "api.memory", "MnemarkError": "core.errors"}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'mnemark' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"mnemark.{_MODULES[name]}"), name)
