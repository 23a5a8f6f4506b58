"""A result's main figures, for a terminal and for a notebook."""

from html import escape
from typing import Any


def text(results: list[dict[str, Any]], warnings: list[str]) -> str:
    rows = _table(results)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.rjust, row, widths)) for row in rows]
    return "\n".join(lines + [f"warning: {warning}" for warning in warnings])


def html(results: list[dict[str, Any]], warnings: list[str]) -> str:
    def line(tag: str, cells: list[str]) -> str:
        return f"<tr>{''.join(f'<{tag}>{escape(cell)}</{tag}>' for cell in cells)}</tr>"

    header, *rows = _table(results)
    body = "".join(line("td", row) for row in rows)
    notes = "".join(f"<p><b>Warning:</b> {escape(warning)}</p>" for warning in warnings)
    return f"<table><thead>{line('th', header)}</thead><tbody>{body}</tbody></table>{notes}"


def _table(results: list[dict[str, Any]]) -> list[list[str]]:
    rows = [_cells(result) for result in results]
    header = list(dict.fromkeys(name for row in rows for name in row))
    return [header, *([row.get(name, "") for name in header] for row in rows)]


def _cells(result: dict[str, Any]) -> dict[str, str]:
    cells = {
        "": result.get("label", result["name"]),
        "level": result.get("level_name", str(result["level"])),
        "rounds": f"{result['rounds']:,}",
        "RTP": f"{result['declared_rtp']:.3%}",
        "95% interval": "{:.3%} to {:.3%}".format(*result["declared_rtp_ci95"]),
        "hit rate": f"{result['hit_rate']:.2%}",
        "SD": f"{result['sd']:.2f}",
    }
    if feature := result.get("feature"):
        cells["feature RTP"] = f"{feature['rtp']:.2%}"
        chance = feature["trigger_probability"]
        cells["trigger"] = f"1 in {1 / chance:,.1f}" if chance else "not seen"
    if difference := result.get("rtp_difference_ci95"):
        cells["against the first"] = "{:+.3%} to {:+.3%}".format(*difference)
    return cells
