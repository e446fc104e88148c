import numpy as np
import pytest

from app.errors import BadInput

START_S = 1_780_000_020  # on a whole minute


def log(times_s, name="a", header="track_id,timestamp,x,y,z\n"):
    return header + "".join(f"{name},{START_S + time_s},{n},0,50\n" for n, time_s in enumerate(times_s))


def test_shuffled_rows_come_out_by_track_and_time(read):
    header, *rows = (log(range(20), "b") + log(range(20), "a", "")).splitlines()
    track_file = read("\n".join([header, *np.random.default_rng(0).permutation(rows)]))
    assert track_file.info["track_id"].to_list() == ["a", "b"]
    assert track_file.tracks.position_m[:, 0].tolist() == [*range(20)] * 2


@pytest.mark.parametrize(
    ("times_s", "lengths"),
    [
        ([0], [1]),
        ([*range(20), *range(28, 40)], [32]),
        ([*range(20), *range(50, 62)], [20, 12]),
        (range(300), [300]),
        (range(3601), [60] * 59 + [61]),
        (range(0, 900, 5), [30] * 6),
        (np.cumsum([9, 11, 10, 12] * 5), [20]),
        (np.cumsum([300, 300, 3600] * 300), [450, 450]),
        ([0, 300, 600, 90_000, 90_300], [3, 2]),
        (range(0, 50 * 86_400, 86_400), [50]),
        ([0, 300, *range(600, 630), 900, 1200], [2, 30, 2]),
    ],
    ids=["one fix", "dropout", "gap", "long pass", "hour", "slow log", "jitter", "sparse", "night", "daily", "burst"],
)
def test_logs_are_split_into_passes_and_lose_no_fix(read, times_s, lengths):
    track_file = read(log(times_s))
    assert track_file.tracks.lengths.tolist() == lengths
    ids = track_file.info["track_id"].to_list()
    assert ids == sorted(set(ids))
    assert ids == ["a"] if len(lengths) == 1 else all(name.startswith("a#") for name in ids)


def test_a_replay_splits_only_at_gaps(read):
    assert read(log([*range(600), *range(700, 720)]), causal=True).tracks.lengths.tolist() == [600, 20]


def test_a_pass_never_takes_another_tracks_id(read):
    track_file = read(log([0, 1, 100, 101]) + log([0, 1], "a#1", ""))
    assert track_file.info["track_id"].to_list() == ["a##1", "a##2", "a#1"]


def test_repeated_rows_are_reported(read):
    track_file = read(log(range(10)) + log(range(2), header="") + f"a,{START_S + 5},99,0,50\n")
    assert track_file.tracks.position_m[:, 0].tolist() == [*range(10)]
    assert track_file.rejected.rows() == [
        (12, "repeats line 2"),
        (13, "repeats line 3"),
        (14, "has the same track and time as line 7"),
    ]


def test_samples_stamped_in_whole_seconds_are_spread_over_them(read):
    times_s = np.arange(2, 23) / 4
    track_file = read(log(times_s.astype(int)))
    assert (track_file.tracks.time_s - START_S).tolist() == times_s.tolist()
    assert track_file.rejected.is_empty()


def test_times_that_lost_their_seconds_are_refused(read):
    with pytest.raises(BadInput, match="without seconds"):
        read(log(np.arange(100) // 60 * 60))
