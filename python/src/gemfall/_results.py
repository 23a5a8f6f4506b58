"""What `simulate` and `sweep` return."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal, get_args

from . import _binary, _display
from ._errors import GemfallError
from ._frames import frame
from ._inputs import StrPath, absolute
from ._scratch import scratch_folder

if TYPE_CHECKING:
    from pandas import DataFrame

Table = Literal[
    "results",
    "groups",
    "shapes",
    "depths",
    "buckets",
    "quantiles",
    "scatters",
    "feature_groups",
    "feature_buckets",
    "feature_quantiles",
    "feature_scatters",
    "feature_lengths",
]


def _entries(result: dict[str, Any], table: str) -> list[dict[str, Any]]:
    name = table.removeprefix("feature_")
    holder = result if name == table else result.get("feature", {})
    return list(holder.get(name, []))


@dataclass(frozen=True, kw_only=True, repr=False)
class _Result:
    #: A record for each level or config, as in the command's JSON.
    results: list[dict[str, Any]]
    warnings: list[str]
    server_seed: str
    client_seed: str

    def _frame(self, table: str, *others: str) -> DataFrame:
        if table not in get_args(Table):
            names = ", ".join(get_args(Table) + others)
            raise GemfallError(f"there is no table {table!r}; choose one of {names}")
        if table == "results":
            return frame(self.results)
        keys = [key for key in ("label", "name", "rules_hash", "level") if key in self.results[0]]
        rows = ((row, entry) for row in self.results for entry in _entries(row, table))
        return frame([{key: row[key] for key in keys} | entry for row, entry in rows])

    def __repr__(self) -> str:
        return _display.text(self.results, self.warnings)

    def _repr_html_(self) -> str:
        return _display.html(self.results, self.warnings)


@dataclass(frozen=True, kw_only=True, repr=False)
class Simulation(_Result):
    """The figures of `simulate`. Pays are in hundredths of the stake, and rates are fractions."""

    #: A record for each game whose levels make a journey, if all of them were played.
    journeys: list[dict[str, Any]]
    # Its marks for the plot of convergence depend on where shards were cut. Its counts do not.
    _tally: bytes = field(compare=False)

    def to_pandas(self, table: Table | Literal["journeys"] = "results") -> DataFrame:
        """A row for each level, or for each entry of another table."""
        return frame(self.journeys) if table == "journeys" else self._frame(table, "journeys")

    def save(
        self,
        *,
        html: StrPath | None = None,
        xlsx: StrPath | None = None,
        tally: StrPath | None = None,
    ) -> None:
        """Write any of the report, the PAR sheet and the tally file."""
        flags = _binary.flags(html=absolute(html), xlsx=absolute(xlsx), tally=absolute(tally))
        if not flags:
            raise GemfallError("there is nothing to save; give html=, xlsx= or tally=")
        with scratch_folder() as scratch:
            source = scratch / "tally"
            source.write_bytes(self._tally)
            _binary.run("merge", [*flags, str(source)])


@dataclass(frozen=True, kw_only=True, repr=False)
class Sweep(_Result):
    """The figures of `sweep`. The first result is that of the rules as they are."""

    def to_pandas(self, table: Table = "results") -> DataFrame:
        """A row for each config, or for each entry of another table."""
        return self._frame(table)
