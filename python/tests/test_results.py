import dataclasses
import sys
import zipfile
from pathlib import Path

import pandas
import pytest

import gemfall
from gemfall import GemfallError


@pytest.fixture(scope="module")
def run():
    return gemfall.simulate(["duobao", "match3"], rounds=2000)


def test_columns_are_flat(run):
    table = run.to_pandas()
    assert table["level"].tolist() == [1, 2, 3, 1]
    intervals = table[["rtp_low", "rtp_high"]].to_numpy().tolist()
    assert intervals == pandas.DataFrame(run.results)["rtp_ci95"].tolist()
    assert (table["total_pay"].dtype, table["short_run"].dtype) == ("int64", "bool")
    assert not table.map(lambda cell: isinstance(cell, list | dict)).any(axis=None)


def test_other_tables_add_up_to_the_results(run):
    totals = run.to_pandas()["total_pay"].tolist()
    for name in ("groups", "depths", "buckets"):
        by_level = run.to_pandas(name).groupby(["name", "level"], sort=False)
        assert by_level["total_pay"].sum().tolist() == totals
    assert set(run.to_pandas("shapes")["name"]) == {"match3"}
    assert run.to_pandas("quantiles")["quantile"].iloc[0] == 0.5
    assert run.to_pandas("buckets")["below"].dtype == "Int64"
    assert run.to_pandas("journeys")["rtp_low"].tolist() == [run.journeys[0]["rtp_ci95"][0]]
    with pytest.raises(GemfallError, match="choose one of results, groups"):
        run.to_pandas("gems")


@pytest.mark.parametrize("pay", [2**53 + 1, 2**62 + 1, 2**63 + 1, 2**70 + 1])
def test_large_counts_and_their_sums_stay_exact(run, pay):
    large = dataclasses.replace(run, results=[{**row, "total_pay": pay} for row in run.results])
    column = large.to_pandas()["total_pay"]
    assert (column.tolist(), int(column.sum())) == ([pay] * 4, 4 * pay)


def test_a_sweep_has_labels_and_chances(jade):
    swept = gemfall.sweep(jade, configs=[{"name": "<b>", "白玉": 150}], rounds=4)
    table = swept.to_pandas()
    assert table["label"].tolist() == ["as it is", "<b>"]
    assert table["chance_1"].tolist() == pytest.approx([0.5, 0.75])
    assert table["rtp_difference_high"][1] == swept.results[1]["rtp_difference_ci95"][1]
    assert set(swept.to_pandas("buckets")["label"]) == {"as it is", "<b>"}
    assert "<td>&lt;b&gt;</td>" in swept._repr_html_()


def test_both_displays_show_figures_and_warnings(run):
    for shown in (repr(run), run._repr_html_()):
        assert f"{run.results[3]['rtp']:.3%}" in shown
        assert "too short" in shown


def test_saving(command, jade):
    run = gemfall.simulate(jade, rounds=1000)
    run.save(html="-报告.html", xlsx=Path("par.xlsx"), tally="run.tally")
    assert run.results[0]["rules_hash"] in Path("-报告.html").read_text(encoding="utf-8")
    with zipfile.ZipFile("par.xlsx") as book:
        assert "白玉" in book.read("xl/sharedStrings.xml").decode()
    assert command("merge", "run.tally")["results"] == run.results
    with pytest.raises(GemfallError, match="nothing to save"):
        run.save()


def test_a_missing_extra_is_named(run, monkeypatch):
    monkeypatch.setitem(sys.modules, "pandas", None)
    monkeypatch.setitem(sys.modules, "distributed", None)
    with pytest.raises(ImportError, match="pip install pandas"):
        run.to_pandas()
    with pytest.raises(ImportError, match="pip install distributed"):
        gemfall.simulate(client=object())
