"""Long-term memory and task continuity for coding agents."""

# Hooks import this package on every event, so `typing` and the facade load only when asked for.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from mnemark.caller import Caller
    from mnemark.errors import MnemarkError
    from mnemark.memory import Memory

__version__ = "0.1.0"
__all__ = ["Caller", "Memory", "MnemarkError", "__version__"]

_MODULES = {"Caller": "caller", "Memory": "memory", "MnemarkError": "errors"}


def __getattr__(name: str) -> object:
    if name not in _MODULES:
        raise AttributeError(f"module 'mnemark' has no attribute {name!r}")
    from importlib import import_module

    return getattr(import_module(f"mnemark.{_MODULES[name]}"), name)
