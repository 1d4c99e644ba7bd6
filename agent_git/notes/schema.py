"""Says where a record departs from strict Agent Trace."""

import json
import os
from functools import cache
from itertools import islice

from jsonschema import Draft202012Validator

_MAX_FAULTS = 3
_MAX_MESSAGE = 120


@cache
def _validator() -> Draft202012Validator:
    with open(os.path.join(os.path.dirname(__file__), "agent-trace.schema.json"), "rb") as file:
        return Draft202012Validator(json.load(file))


def faults(record: object) -> list[tuple[str, str]]:
    """Return the first few faults: the field, and what is wrong. Those in `files` come first."""
    try:
        errors = list(islice(_validator().iter_errors(record), 20))
    except RecursionError:
        return [("$", "nested too deeply")]
    errors.sort(key=lambda error: not error.json_path.startswith("$.files"))
    first = errors[:_MAX_FAULTS]
    return [(error.json_path.removeprefix("$."), error.message[-_MAX_MESSAGE:]) for error in first]
