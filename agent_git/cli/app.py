"""The typer application: help, usage errors and shell completion."""

import inspect
import sys
from collections.abc import Iterable, Sequence
from typing import Annotated, Any, get_origin

import typer
from typer.core import TyperCommand, TyperGroup, TyperOption

from agent_git.cli.spec import COMMANDS, Argument, Command, Option, load, parameters
from agent_git.text.words import safe

_ABOUT = "Which lines coding agents wrote, and how long those lines last."
_USAGE_ERROR = 2


def _without_types(params: list[Any]) -> list[Any]:
    """typer has no setting that keeps `<bool>` and `<list[str]>` out of the help."""
    for param in params:
        shown = param.metavar if isinstance(param, TyperOption) else None
        param.display_type_rich = lambda ctx, shown=shown: shown
    return params


class _Group(TyperGroup):
    def get_params(self, ctx: Any) -> list[Any]:
        return _without_types(super().get_params(ctx))


class _Command(TyperCommand):
    def get_params(self, ctx: Any) -> list[Any]:
        return _without_types(super().get_params(ctx))

    def collect_usage_pieces(self, ctx: Any) -> list[str]:
        """Our arguments' names have their own brackets."""
        arguments = (param for param in self.params if not isinstance(param, TyperOption))
        return ["[OPTIONS]", *(param.metavar or "" for param in arguments)]


def _hint(kind: Any, spec: Option | Argument) -> Any:
    if get_origin(kind) is Sequence:
        kind = list[str] | None
    if isinstance(spec, Argument):
        return Annotated[
            kind, typer.Argument(metavar=spec.metavar, help=spec.help, show_default=False)
        ]
    option = typer.Option(*spec.flags, metavar=spec.metavar, help=spec.help, hidden=spec.hidden)
    return Annotated[kind, option]


def _for_typer(command: Command) -> Command:
    def call(**values: Any) -> None:
        raise typer.Exit(command(**{k: v for k, v in values.items() if v is not None}) or 0)

    hints = {name: _hint(*declared) for name, declared in parameters(command).items()}
    translated = [
        p.replace(annotation=hints[p.name], default=None if p.default == () else p.default)
        for p in inspect.signature(command).parameters.values()
    ]
    vars(call)["__signature__"] = inspect.Signature(translated)
    call.__annotations__, call.__doc__ = hints, command.__doc__
    return call


def _version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"git-agent-blame {version('git-agent-blame')}")
        raise typer.Exit


def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_version, is_eager=True, help="Show the version.")
    ] = False,
) -> None:
    """Gives the application its one option."""


def build(names: Iterable[str]) -> typer.Typer:
    app = typer.Typer(
        help=_ABOUT,
        cls=_Group,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    app.callback()(_root)
    for name in names:
        app.command(name, cls=_Command, rich_help_panel=COMMANDS[name][1])(_for_typer(load(name)))
    return app


def run(words: list[str]) -> None:
    chosen = words[:1] if words[:1] and words[0] in COMMANDS else None
    if chosen and "--" in words:
        specs = [spec for _, spec in parameters(load(chosen[0])).values()]
        if any(isinstance(spec, Argument) and spec.keeps_dashes for spec in specs):
            words.insert(words.index("--"), "--")  # typer takes the first for itself
    app = build(chosen or COMMANDS)
    try:
        sys.exit(app(args=words or ["-h"], prog_name="git-agent", standalone_mode=False))
    except typer.TyperException as error:
        cause = getattr(error, "format_message", error.__str__)().rstrip(".")
        asking = " ".join(["git agent", *(chosen or ()), "-h"])
        print(f"git agent: {safe(cause)} (see `{asking}`)", file=sys.stderr)
        sys.exit(_USAGE_ERROR)
