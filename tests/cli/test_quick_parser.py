"""The quick parser must read a call exactly as typer does, or leave it to typer."""

import functools
import inspect
import random

import pytest

from agent_git.cli import app, quick, spec

VALUES = ["a.py", "HEAD~2..", "3,9", "--", "-", "", "a b", "x=y", "--json", "-L", "--nonsense"]


def spellings(command):
    """Every option alone, and with a value attached in each way."""
    for _, declared in spec.parameters(command).values():
        for flag in getattr(declared, "flags", ()):
            yield from (flag, flag, f"{flag}=x", f"{flag}=", f"{flag}y")


def complete(command, values):
    call = inspect.signature(command).bind(**values)
    call.apply_defaults()
    return {name: list(v) if isinstance(v, tuple) else v for name, v in call.arguments.items()}


@pytest.mark.parametrize("name", quick.SERVED)
def test_it_agrees_with_typer(name, monkeypatch):
    command, calls = spec.load(name), []
    spy = functools.wraps(command)(lambda **values: calls.append(values))
    monkeypatch.setattr(app, "load", lambda _: spy)
    choices, chance, served = [*VALUES, *spellings(command)], random.Random(1), 0
    samples = {tuple(chance.choices(choices, k=chance.randrange(5))) for _ in range(400)}
    for words in sorted(samples):
        values = quick.parse(command, words)
        if values is not None:
            with pytest.raises(SystemExit) as finished:
                app.run([name, *words])
            assert not finished.value.code, words
            assert complete(command, values) == complete(command, calls.pop()), words
            served += 1
    assert served >= 3


@pytest.mark.parametrize("name", quick.SERVED)
def test_it_takes_each_option_in_its_plain_form(name):
    command = spec.load(name)
    for parameter, (kind, declared) in spec.parameters(command).items():
        for flag in getattr(declared, "flags", ()):
            assert parameter in quick.parse(command, [flag] if kind is bool else [flag, "x"])
