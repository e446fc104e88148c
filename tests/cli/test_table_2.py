import io

import polars as pl
import pytest
from click.testing import CliRunner

from app.cli.training import table_2
from app.errors import BadInput
from app.science.flight import model_files
from tests.tracks.files import flights


@pytest.fixture
def labelled(tmp_path):
    flights(240, seed=5, labelled=True).write_csv(tmp_path / "train.csv")
    return tmp_path / "train.csv"


def run(*arguments):
    result = CliRunner().invoke(table_2, list(map(str, arguments)), catch_exceptions=False)
    assert result.exit_code == 0, result.output
    return pl.read_csv(io.StringIO(result.stdout))


def test_one_command_gives_table_2_scored_on_the_test_file(labelled, tmp_path):
    flights(80, seed=6, labelled=True).write_csv(tmp_path / "test.csv")
    small = "--population", 8, "--generations", 2, "--raptor-goal", "70,80,0.3"
    table = run(labelled, "--test", tmp_path / "test.csv", "--out", tmp_path / "out", *small)

    assert table["method"].to_list() == ["all", "filter", "genetic", "default"] * 2
    assert table.filter(method="all").select("features", "threshold").rows() == [(78, 0.4), (78, 0.3)]
    counted = table.filter(stage="bird").select(pl.sum_horizontal("^(true|false)_.*tives$"))
    assert all(75 <= count <= 80 for count in counted.to_series())  # a few may be too short to judge
    assert table.filter(method="genetic")["own_recall"].is_not_null().all()
    assert " ".join(model_files.load(tmp_path / "out").raptor.features) == table["kept"][-2]
    assert (tmp_path / "out" / "checkpoint-1.json").exists()


def test_a_test_file_that_shares_groups_is_refused(labelled):
    with pytest.raises(BadInput, match="Both files have tracks of the group"):
        run(labelled, "--test", labelled)


def test_a_goal_out_of_range_is_named(labelled):
    with pytest.raises(BadInput, match="raptor threshold"):
        run(labelled, "--raptor-goal", "75,90,12.5")
