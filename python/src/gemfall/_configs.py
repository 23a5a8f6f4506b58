"""A sweep's configs, from Python's values to rules files."""

from __future__ import annotations

import csv
import math
import numbers
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from decimal import Decimal
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeAlias

from . import _binary
from ._errors import GemfallError
from ._inputs import RulesFiles, StrPath, absolute, read_rules, write_rules

if TYPE_CHECKING:
    from pandas import DataFrame

# Keys are gems' names or numbers. `Mapping` is invariant in them, so no union would take both.
Vary: TypeAlias = Mapping[Any, Iterable[float] | str]
Rows: TypeAlias = "StrPath | DataFrame | Iterable[Mapping[Any, object]]"


@dataclass(frozen=True)
class Configs:
    """The first is the rules as they are."""

    level: int
    batches: int
    labels: list[str]
    rules: RulesFiles


def expand(
    rules: StrPath, vary: Vary | None, rows: Rows | None, flags: list[str], scratch: Path
) -> Configs:
    expected = None
    if vary and rows is None:
        if not isinstance(vary, Mapping):
            raise GemfallError(f'vary is {vary!r}; give a dict such as {{"ruby": [26, 28]}}')
        chosen = [f"--vary={_gem(gem)}={_weights(gem, each)}" for gem, each in vary.items()]
    elif vary or rows is None:
        raise GemfallError('give either vary={"ruby": [26, 28]} or configs=, and not both')
    elif isinstance(rows, str | os.PathLike):
        chosen = _binary.flags(configs=absolute(rows))
    else:
        expected = _write_sheet(rows, scratch / "configs")
        chosen = _binary.flags(configs=Path("..", "configs"))

    folder, written = scratch / "rules", scratch / "written"
    names = write_rules(read_rules([rules]), folder)
    own = _binary.flags(write_rules=written)
    plan = _binary.run("sweep", [*flags, *chosen, *own, *names], folder)
    configs = plan["configs"]
    if expected not in (None, len(configs) - 1):
        raise GemfallError("a config was taken for a spreadsheet's row of totals; rename it")
    return Configs(
        level=plan["level"],
        batches=plan["batches"],
        labels=[config["label"] for config in configs],
        rules=read_rules(written / config["file"] for config in configs),
    )


def _gem(key: object) -> str:
    return f"gem {key}" if isinstance(key, numbers.Integral) else str(key)


def _weight(value: object) -> str | None:
    if isinstance(value, bool) or not isinstance(value, numbers.Real | Decimal):
        return None
    if not math.isfinite(value):
        return None
    # A float has 15 sure digits. The rest is noise, as in 0.1 + 0.2, and no weight can be so fine.
    text = f"{float(value):.15g}" if isinstance(value, float | numbers.Rational) else str(value)
    return f"{Decimal(text):f}"


def _weights(gem: object, values: object) -> str:
    if isinstance(values, str):
        return values
    weights = [_weight(value) for value in values] if isinstance(values, Iterable) else []
    if not weights or None in weights:
        raise GemfallError(f"vary[{gem!r}] is {values!r}; give a list of numbers, such as [26, 28]")
    return ",".join(map(str, weights))


def _write_sheet(table: Any, path: Path) -> int:
    """Gives the number of configs."""
    if hasattr(table, "columns") and hasattr(table, "reset_index"):
        if not table.columns.is_unique:
            raise GemfallError("configs has two columns of one name; keep one")
        if table.index.dtype.kind not in "iu" and "name" not in table.columns:
            table = table.assign(name=table.index.map(str))
        table = table.to_dict("records")
    rows = list(table) if isinstance(table, Iterable) else []
    if not rows or not all(isinstance(row, Mapping) for row in rows):
        raise GemfallError(
            'configs has no rows of weights; give a DataFrame, a CSV file or [{"ruby": 26}, ...]'
        )
    gems = list(dict.fromkeys(key for row in rows for key in row if key != "name"))
    with path.open("w", encoding="utf-8", newline="") as file:
        sheet = csv.writer(file)
        sheet.writerow(["name", *map(_gem, gems)])
        for number, row in enumerate(rows, 1):
            weights = [_weight(row.get(gem)) for gem in gems]
            if None in weights:
                gem = gems[weights.index(None)]
                raise GemfallError(
                    f"config {number} has {row.get(gem)!r} for {gem!r}; give every config a "
                    "number for the same gems, and its label as `name`"
                )
            sheet.writerow([row.get("name"), *weights])
    return len(rows)
