"""The command's records as DataFrames with flat columns."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

from ._errors import missing_extra

if TYPE_CHECKING:
    from pandas import DataFrame

FIRST_COLUMNS = ("label", "name", "level")


def frame(records: list[dict[str, Any]]) -> DataFrame:
    try:
        import pandas
    except ImportError as error:
        raise missing_extra("pandas") from error

    rows = [_flat(record) for record in records]
    names = dict.fromkeys(name for row in rows for name in row)
    order = [name for name in FIRST_COLUMNS if name in names]
    columns = {name: [row.get(name) for row in rows] for name in [*order, *names]}
    return pandas.DataFrame(
        {name: pandas.Series(values, dtype=_dtype(values)) for name, values in columns.items()}
    )


def _flat(record: dict[str, Any]) -> dict[str, Any]:
    row = {}
    for name, value in record.items():
        if name.endswith("_ci95"):
            stem = name.removesuffix("_ci95")
            row[f"{stem}_low"], row[f"{stem}_high"] = value or (None, None)
        elif name == "chances":
            row.update({f"chance_{gem}": chance for gem, chance in enumerate(value, 1)})
        elif isinstance(value, dict):
            row.update({f"{name}_{inner}": each for inner, each in _flat(value).items()})
        elif not isinstance(value, list):
            row[name] = value
    return row


def _dtype(values: list[Any]) -> str | None:
    """Left to itself, pandas rounds whole numbers to floats in a column with a gap."""
    present = [value for value in values if value is not None]
    if all(type(value) is float for value in present):
        return "float64"
    if any(type(value) is not int for value in present):
        return None
    # Python's own integers, if even the column's sum could overflow.
    if sum(present) >= 2**63:
        return "object"
    return "int64" if len(present) == len(values) else "Int64"
