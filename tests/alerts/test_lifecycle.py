from hypothesis import given
from hypothesis import strategies as st

from app.alerts.live.lifecycle import Cause, Moment, advance

CLEAR, WATCH, WARN, STOP = range(4)
HOLD_S = 30


def bird(level, *names, asset=1, keeps=0):
    tracks = frozenset((1, name) for name in names or ["a"])
    return Cause("bird", asset, f"T{asset}", f"at {level}", level, keeps, tracks, None, lambda: {"level": level})


class Site:
    def __init__(self):
        self.alerts, self.raised = [], 0

    def at(self, now_s, *causes, **moment):
        self.alerts, changes = advance(self.alerts, causes, Moment(now_s, HOLD_S, self.raised + 1, **moment))
        self.raised += sum(change.what == "raised" for change in changes)
        return [(change.what, change.alert.number) for change in changes]

    @property
    def levels(self):
        return {alert.number: alert.level for alert in self.alerts}


def test_each_level_outlasts_its_own_cause_by_the_hold():
    site = Site()
    assert site.at(0, bird(WATCH)) == [("raised", 1)]
    assert site.at(1, bird(STOP)) == [("rose", 1)]
    assert site.at(20, bird(WARN)) == site.at(30.9) == []
    assert (site.at(31), site.levels) == ([("fell", 1)], {1: WARN})
    assert site.alerts[0].decision == {"level": STOP}
    assert (site.at(50), site.levels) == ([("cleared", 1)], {})


def test_less_risk_keeps_a_level_than_earns_it():
    site = Site()
    assert site.at(0, bird(CLEAR, keeps=WATCH)) == []
    site.at(1, bird(WARN, keeps=STOP))
    site.at(100, bird(WATCH, keeps=STOP))
    assert site.levels == {1: WARN}


def test_a_second_rise_wants_acknowledging_again():
    site = Site()
    site.at(0, bird(STOP))
    site.at(40, bird(WARN))
    site.at(41, bird(STOP))
    assert (site.alerts[0].rises, site.alerts[0].rose_s) == (2, 41)


def test_one_alert_for_each_hazard_and_asset():
    site = Site()
    site.at(0, bird(STOP, "a"), bird(STOP, "b"), bird(WARN, "a", asset=2))
    assert site.at(1, bird(STOP, "a", "c"), bird(STOP, "b")) == [("joined", 1)]
    assert site.at(2, bird(STOP, "a"), bird(STOP, "c")) == []
    assert site.levels == {1: STOP, 2: STOP, 3: WARN}


def test_birds_that_join_keep_the_later_hold():
    site = Site()
    site.at(0, bird(STOP, "a"))
    site.at(20, bird(STOP, "b"))
    assert ("merged", 2) in site.at(21, bird(WATCH, "a", "b"))
    site.at(49)
    assert site.levels == {1: STOP}


def test_the_hold_starts_again_when_the_sensor_is_back():
    site = Site()
    site.at(0, bird(STOP))
    assert site.at(29, blind={1}) == [("held", 1)]
    assert site.at(1000, blind={1}) == []
    assert site.at(2000) == [("resumed", 1)]
    assert site.at(2029) == []
    assert site.at(2030) == [("cleared", 1)]


def test_closing_by_hand_lifts_no_stop_whose_bird_is_still_there():
    site = Site()
    site.at(0, bird(STOP))
    assert site.at(1, bird(STOP), closed={1: "By hand"}) == [("closed", 1), ("raised", 2)]


def test_a_fault_that_comes_and_goes_is_one_alarm():
    site, silent = Site(), Cause("sensor", 1, "Radar", "Radar is silent", WARN)
    assert [site.at(0, silent), site.at(3), site.at(4, silent), site.at(9)] == [
        [("raised", 1)],
        [],
        [],
        [("cleared", 1)],
    ]


FLOCKS = st.builds(
    lambda level, names, asset, keeps: bird(level, *names, asset=asset, keeps=keeps),
    st.integers(CLEAR, STOP),
    st.sets(st.sampled_from("abcde"), min_size=1),
    st.integers(1, 2),
    st.integers(CLEAR, STOP),
)


@given(st.lists(st.tuples(st.integers(0, 25), st.lists(FLOCKS, max_size=4), st.booleans()), max_size=15))
def test_an_asset_never_falls_below_a_level_before_a_whole_hold_has_been_seen(steps):
    site, now_s, owed = Site(), 0, {}
    for passed_s, causes, blind in steps:
        now_s += passed_s
        if blind:
            owed = dict.fromkeys(owed, now_s)
        owed = {key: since_s for key, since_s in owed.items() if now_s - since_s < HOLD_S}
        owed |= {(cause.subject_id, cause.level): now_s for cause in causes if cause.level}
        site.at(now_s, *causes, blind=range(1000) if blind else ())
        assert len(site.levels) == len(site.alerts)
        for asset, level in owed:
            assert any(alert.subject_id == asset and alert.level >= level for alert in site.alerts)
