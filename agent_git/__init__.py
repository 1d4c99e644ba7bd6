"""Which lines coding agents wrote, and how long those lines last. See docs/python.md."""

# Hooks import this package at every commit, so it loads nothing until a name is asked for.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from agent_git.api.repository import Repository
    from agent_git.listener import Listener
    from agent_git.model import UserError
    from agent_git.results import to_json
else:
    _MODULES = {
        "Listener": "listener",
        "Repository": "api.repository",
        "UserError": "model",
        "to_json": "results",
    }

    def __getattr__(name):
        from importlib import import_module

        if name not in _MODULES:
            raise AttributeError(f"module '{__name__}' has no attribute '{name}'")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


__all__ = ["Listener", "Repository", "UserError", "to_json"]
