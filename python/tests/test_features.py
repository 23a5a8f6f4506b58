from pathlib import Path

import pytest

import gemfall


@pytest.fixture
def game():
    """A feature game whose strips are in a sheet beside it, where no worker can see them."""
    Path("game").mkdir()
    Path("game/strips.csv").write_text("a,a\na,s\nb,a\ns,b\nb,b\n")
    path = Path("game/rules.toml")
    path.write_text(
        """
        name = "sheet"
        max_steps = 4
        [[level]]
        name = "base"
        size = 2
        min_group = 3
        feature = "free"
        gem = [
          { name = "a", pays = [1] },
          { name = "b", pays = [2] },
          { name = "s", role = "scatter", pays = { 2 = 1 }, spins = { 2 = 3 } },
        ]
        [[level.reels]]
        strips = "strips.csv"
        [[level]]
        name = "ante"
        like = "base"
        cost = 1.25
        [[feature]]
        name = "free"
        like = "base"
        """
    )
    return path


def test_a_cluster_plays_a_feature_game_as_the_command_does(game, client, command):
    run = gemfall.simulate(game, level="ante", rounds=3000, client=client)
    assert run.results == command("simulate", game, "--level=2", "--rounds=3000")["results"]
    assert "ante" in repr(run)
    assert "trigger" in repr(run)


def test_a_features_figures_are_columns_and_tables(game):
    run = gemfall.simulate(game, rounds=2000)
    table = run.to_pandas()
    parts = table["paid_spin_rtp"] + table["scatter_rtp"] + table["feature_rtp"]
    assert parts.tolist() == pytest.approx(table["rtp"].tolist())
    assert (table["feature_trigger_probability_low"] > 0).all()
    for name in ("feature_buckets", "feature_lengths"):
        by_level = run.to_pandas(name).groupby("level")["count"].sum()
        assert by_level.tolist() == table["feature_triggers"].tolist()
    assert gemfall.simulate("even", rounds=10).to_pandas("feature_buckets").empty
