"""What a controller is sent, under any run of statuses and failures, with a clock of the test's own."""

from hypothesis import given
from hypothesis import strategies as st

from app.alerts.live.courier import Courier
from app.alerts.live.picture import STATUSES, Tile
from app.alerts.rules import Config
from app.alerts.tables import Webhook


def tiles(*statuses):
    return [
        Tile(id=n, name=f"T{n}", kind="turbine", status=status, covered=status != "no_coverage")
        for n, status in enumerate(statuses)
    ]


def courier():
    return Courier(Webhook(id=1, name="SCADA", asset_ids=[]), lambda entry: None)


STEPS = st.tuples(
    st.lists(st.sampled_from(STATUSES), min_size=3, max_size=3),
    st.sampled_from([0.1, 1, 4, 20]),
    st.sampled_from(["delivered", "lost", "answer lost"]),
)


@given(st.lists(STEPS, min_size=1, max_size=20))
def test_only_what_is_true_is_sent_and_the_controller_ends_up_believing_it(steps):
    carrier, now_s, believed, sequences = courier(), 1e9, {}, []
    settling = [(steps[-1][0], 2, "delivered")] * 3  # too soon for a heartbeat to be what mends it
    for statuses, passed_s, fate in steps + settling:
        now_s += passed_s
        carrier.offer(tiles(*statuses), Config(heartbeat_s=60), now_s)
        if parcel := carrier.next_parcel(now_s):
            told = {asset["id"]: asset["status"] for asset in parcel.message.assets}
            assert told.items() <= dict(enumerate(statuses)).items()
            assert now_s < parcel.message.expires_s
            believed |= {} if fate == "lost" else told
            sequences.append(parcel.message.sequence)
            carrier.settle(parcel, fate == "delivered", fate, now_s)
    assert believed == dict(enumerate(statuses))
    assert sequences == sorted(sequences)


def test_a_stop_goes_before_other_news():
    carrier = courier()
    carrier.offer(tiles("clear", "no_coverage", "stop"), Config(), 100)
    assert carrier.next_parcel(100).message.type == "stop"


def test_an_engine_that_has_stalled_sends_not_even_a_heartbeat():
    carrier = courier()
    carrier.offer(tiles("clear"), Config(), 100)
    carrier.settle(carrier.next_parcel(100), True, "", 100)
    assert carrier.next_parcel(101).message.type == "heartbeat"
    assert carrier.next_parcel(102) is None
