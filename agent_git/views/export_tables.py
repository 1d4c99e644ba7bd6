"""One table, as JSON Lines, CSV or Parquet. docs/reports.md describes its columns."""

import codecs
import csv
import json
from collections.abc import Iterable
from datetime import datetime
from itertools import islice
from typing import IO

from agent_git.query.export import Row
from agent_git.text.words import safe

_ROW_GROUP = 20_000
_FORMULA_STARTS = tuple("=+-@\uff1d\uff0b\uff0d\uff20")  # some spreadsheets take full-width ones


def _as_unicode(value: object) -> object:
    """A path need not be UTF-8, but a table's text must be."""
    return value.encode(errors="backslashreplace").decode() if isinstance(value, str) else value


def _record(row: Row) -> dict[str, object]:
    return dict(zip(Row._fields, map(_as_unicode, row), strict=True))


def _time(value: datetime) -> str:
    return value.strftime("%Y-%m-%dT%H:%M:%SZ")


def write_jsonl(table: Iterable[Row], output: IO[bytes]) -> None:
    output.writelines(json.dumps(_record(row), default=_time).encode() + b"\n" for row in table)


def _cell(value: object) -> object:
    if isinstance(value, str):
        is_formula = value.lstrip().startswith(_FORMULA_STARTS)
        return f"'{safe(value)}" if is_formula else safe(value)
    return _time(value) if isinstance(value, datetime) else value


def write_csv(table: Iterable[Row], output: IO[bytes]) -> None:
    stream = codecs.getwriter("utf-8")(output)
    csv.writer(stream, lineterminator="\n").writerow(Row._fields)
    # Quoted, so that no cell begins after a semicolon or a tab in the text.
    writer = csv.writer(stream, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC)
    writer.writerows(map(_cell, _record(row).values()) for row in table)


def write_parquet(table: Iterable[Row], output: IO[bytes]) -> None:
    import pyarrow  # type: ignore[import-untyped]
    from pyarrow.parquet import ParquetWriter  # type: ignore[import-untyped]

    types = dict.fromkeys(Row._fields, pyarrow.string())
    types |= dict.fromkeys(("lines", "age_seconds"), pyarrow.int64())
    types |= dict.fromkeys(("committed_at", "arrived_at"), pyarrow.timestamp("ms", "UTC"))
    schema, remaining = pyarrow.schema(types), iter(table)
    with ParquetWriter(output, schema) as writer:
        while group := [_record(row) for row in islice(remaining, _ROW_GROUP)]:
            writer.write_table(pyarrow.Table.from_pylist(group, schema))


WRITERS = {"jsonl": write_jsonl, "csv": write_csv, "parquet": write_parquet}
