import re
from pathlib import Path

import pytest

import gemfall
from gemfall import GemfallError, _joiner


def test_it_equals_the_command(command):
    run = gemfall.simulate(rounds=50_001)
    expected = command("simulate", "--rounds=50001")
    for member in ("results", "journeys", "warnings", "server_seed", "client_seed"):
        assert getattr(run, member) == expected[member]
    assert run.journeys
    assert run.warnings


def test_every_option_reaches_the_command(command):
    seed, words = "ab" * 32, "--json '幸运' $(true)"
    options = {"server_seed": seed, "client_seed": words, "policy": "first"}
    run = gemfall.simulate(["swap", "duobao"], level=1, rounds=3e2, nonce=7, threads=3, **options)
    flags = [f"--server-seed={seed}", f"--client-seed={words}", "--policy=first", "--nonce=7"]
    expected = command("simulate", "swap", "duobao", "--level=1", "--rounds=300", *flags)
    assert (run.results, run.client_seed) == (expected["results"], words)


def test_files_of_one_name_stay_apart(command, jade):
    Path("other").mkdir()
    Path("other/even").write_bytes(jade.read_bytes().replace(b"50", b"51"))
    Path("other", jade).write_bytes(jade.read_bytes().replace(b"50", b"52"))
    rules = [jade, Path("other", jade), "even", "other/even"]
    run = gemfall.simulate(rules, rounds=100)
    assert run.results == command("simulate", "--rounds=100", "--", *rules)["results"]
    assert len({result["rules_hash"] for result in run.results}) == 4


@pytest.mark.parametrize("rounds", [1, 2, 3])
def test_the_last_nonces(command, rounds):
    nonce = 2**53 - rounds
    expected = command("simulate", "even", f"--rounds={rounds}", f"--nonce={nonce}")
    assert gemfall.simulate("even", rounds=rounds, nonce=nonce).results == expected["results"]


def test_shards_are_joined_in_any_order_a_few_at_a_time(command, monkeypatch):
    monkeypatch.setattr(_joiner, "FILES_A_MERGE", 3)
    joiner = _joiner.Joiner(Path("shards").absolute(), 0)
    for start in (30, 10, 0, 60, 50, 20, 40):
        command("simulate", "even", f"--nonce={start}", "--rounds=10", f"--tally={start}")
        joiner.add(range(start, start + 10), Path(str(start)).read_bytes())
    assert len(list(Path("shards").iterdir())) < 3
    expected = command("simulate", "even", "--rounds=70")
    assert command("merge", joiner.joined())["results"] == expected["results"]


def test_the_command_and_the_package_go_on_from_each_other(command, capsys):
    command("simulate", "even", "--nonce=5", "--rounds=1000", "--tally=-run")
    run = gemfall.simulate("even", nonce=5, rounds=1400, tally="-run")
    assert "3.00k/4.20k" in capsys.readouterr().err
    assert run.results == command("merge", "./-run")["results"]
    assert run == gemfall.simulate("even", nonce=5, rounds=1400, tally="-run")
    assert run == gemfall.simulate("even", nonce=5, rounds=1400)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"client_seed": "other"}, "another client seed"),
        ({"nonce": 1}, "nonces from 0"),
        ({"rules": "reels"}, "other rules"),
        ({"rounds": 50}, "has 100 rounds already"),
    ],
)
def test_a_tally_of_another_run_is_left_alone(command, change, message):
    command("simulate", "even", "--rounds=100", "--tally=run")
    before = Path("run").read_bytes()
    with pytest.raises(GemfallError, match=message):
        gemfall.simulate(**{"rules": "even", "rounds": 200, "tally": "run", **change})
    assert Path("run").read_bytes() == before


def test_a_file_that_is_no_tally_is_left_alone(jade):
    before = jade.read_bytes()
    with pytest.raises(GemfallError, match="not a tally file"):
        gemfall.simulate(jade, rounds=10, tally=jade)
    assert jade.read_bytes() == before


def test_progress_counts_every_level_and_can_be_hidden(capsys):
    gemfall.simulate(rounds=100)
    assert "300/300" in capsys.readouterr().err
    gemfall.simulate(rounds=100, progress=False)
    assert capsys.readouterr() == ("", "")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"rules": "duobau"}, "did you mean `duobao`?"),
        ({"rules": "../missing.toml"}, "missing.toml is neither a file nor a built-in game"),
        ({"rules": []}, "the list of rules is empty"),
        ({"rounds": 0}, "rounds is 0; give a whole number from 1"),
        ({"rounds": 1.5}, "rounds is 1.5"),
        ({"rounds": "1M"}, "rounds is '1M'"),
        ({"rounds": True}, "rounds is True"),
        ({"rounds": 1e14}, "to 35,184,372,088,832"),
        ({"rounds": 2, "nonce": 2**53 - 1}, "nonce is"),
        ({"level": 4}, "level 4"),
        ({"server_seed": "abc"}, "--server-seed"),
        ({"client_seed": "a\0b"}, "not plain text"),
        ({"policy": "best"}, "--policy"),
        ({"threads": 0}, "threads is 0"),
        ({"client": 8786}, "give a Dask Client or a scheduler's address"),
        ({"tally": "."}, "not a plain file"),
        ({"tally": "no/such/folder"}, "cannot write"),
    ],
)
def test_bad_input_is_explained(arguments, message, monkeypatch):
    monkeypatch.setenv("CLICOLOR_FORCE", "1")
    with pytest.raises(GemfallError, match=re.escape(message)) as caught:
        gemfall.simulate(**{"rounds": 10, **arguments})
    assert not re.search("\x1b|--help", str(caught.value))


def test_a_fault_in_the_rules_names_its_file(jade):
    jade.write_bytes(jade.read_bytes().replace(b"min_group", b"min_gruop"))
    with pytest.raises(GemfallError, match="min_gruop") as caught:
        gemfall.simulate(jade)
    assert jade.name in str(caught.value)
