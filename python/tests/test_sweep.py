import re
from pathlib import Path

import numpy
import pandas
import pytest

import gemfall
from gemfall import GemfallError, _sweep


@pytest.mark.parametrize("rounds", [2, 20_037])
def test_it_equals_the_command_across_chunks(command, monkeypatch, rounds):
    monkeypatch.setattr(_sweep, "CONFIGS_A_CHUNK", 3)
    vary = {"ruby": numpy.array([26, 28.5]), 5: "8..10:2"}
    run = gemfall.sweep(level=3, vary=vary, rounds=rounds, client_seed="-x")
    flags = ["--vary=ruby=26,28.5", "--vary=5=8..10:2", "--client-seed=-x"]
    expected = command("sweep", "--level=3", f"--rounds={rounds}", *flags)
    assert (run.results, run.client_seed) == (expected["results"], "-x")
    assert len(run.results) == 5
    assert ["too short" in warning for warning in run.warnings] == [True]


def test_more_configs_than_a_tally_holds(command, jade):
    run = gemfall.sweep(jade, vary={"白玉": range(1, 261)}, rounds=3)
    expected = command("sweep", "--vary=白玉=1..260", "--rounds=3", "--", jade)
    assert run.results == expected["results"]


def test_every_form_of_configs_gives_the_same(command, jade):
    sheet = 'name,白玉,"-a, b=c"\n少,40,0.3\n"x, y",60,1\n'
    Path("-ideas.csv").write_text(sheet, encoding="utf-16")
    expected = command("sweep", "--configs=-ideas.csv", "--rounds=5", "--", jade)["results"]
    rows = [
        {"name": "少", "白玉": 40, "-a, b=c": 0.1 + 0.2},
        {"-a, b=c": 1, "白玉": 60.0, "name": "x, y"},
    ]
    table = pandas.DataFrame(rows)
    numbered = table.set_axis(["name", 1, 2], axis="columns")
    for configs in ("-ideas.csv", rows, table, table.set_index("name"), numbered):
        assert gemfall.sweep(jade, configs=configs, rounds=5).results == expected


def test_a_game_of_skill_keeps_its_policy_and_warning(command):
    run = gemfall.sweep("swap", vary={1: [2]}, rounds=4, policy="random")
    expected = command("sweep", "swap", "--vary=1=2", "--rounds=4", "--policy=random")
    assert run.results == expected["results"]
    assert any("random" in warning for warning in run.warnings)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({}, "give either"),
        ({"vary": {"ruby": [1]}, "configs": [{"ruby": 1}]}, "not both"),
        ({"vary": "ruby=1"}, "give a dict"),
        ({"vary": {"rubi": [1]}}, "did you mean `ruby`?"),
        ({"vary": {"ruby": 26}}, "give a list of numbers"),
        ({"vary": {"ruby": []}}, "give a list of numbers"),
        ({"vary": {"ruby": [float("nan")]}}, "give a list of numbers"),
        ({"vary": {"ruby": [1]}, "level": None}, "has 3 levels"),
        ({"vary": {"ruby": [1]}, "rounds": 1}, "rounds is 1"),
        ({"configs": []}, "no rows"),
        ({"configs": {"ruby": [1]}}, "no rows"),
        ({"configs": [{"ruby": 1}, {"beryl": 2}]}, "config 1 has None for 'beryl'"),
        ({"configs": [{"ruby": 1, "berly": 2}]}, "did you mean `beryl`?"),
        ({"configs": [{"ruby": 1}, {"name": "total", "ruby": 1}]}, "rename it"),
        ({"configs": pandas.DataFrame([[1, 2]], columns=["ruby", "ruby"])}, "two columns"),
        ({"configs": "missing.csv"}, "cannot read"),
    ],
)
def test_bad_input_is_explained(arguments, message):
    with pytest.raises(GemfallError, match=re.escape(message)):
        gemfall.sweep(**{"level": 3, "rounds": 2, **arguments})
