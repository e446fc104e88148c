from statistics import fmean

import pytest

from app.science.fuzzy.distance import MAX_SIGNIFICANCE, Method, compare
from app.science.fuzzy.shortlist import identify, sensitivity, separability
from app.science.fuzzy.simulator import sightings
from app.science.fuzzy.traits import parse_traits
from app.species.builtin import built_in
from app.species.names import reference_of

BIRDS = reference_of(built_in().values())


def traits(**texts):
    return parse_traits(texts.items())


# Means 30 cm and 10 km/h apart, with deviations 3 and 4: z is 6 and 2.
SEEN, KNOWN = traits(wingspan_cm="97..103", speed_kmh="47..53"), traits(wingspan_cm="126..134", speed_kmh="56..64")


@pytest.mark.parametrize(
    ("method", "distance"),
    [
        (Method(distance="manhattan"), 40),
        (Method(distance="euclidean"), 40**0.5),
        (Method(distance="squared"), 40),
        (Method(distance="power", p=2, r=2), 40**0.5),
        (Method(distance="power", p=3, r=2), 224**0.5),
        (Method(weights={"speed_kmh": 3}), 48),
    ],
)
def test_the_distances_differ_and_the_test_does_not(method, distance):
    found = compare(SEEN, KNOWN, method)
    assert (found.distance, found.chi2, found.df) == pytest.approx((distance, 40, 2))


def test_a_trait_that_is_blank_or_weightless_leaves_the_test():
    for found in (
        compare(SEEN, traits(speed_kmh="56..64"), Method()),
        compare(SEEN, KNOWN, Method(weights={"wingspan_cm": 0})),
    ):
        assert (found.chi2, found.df, found.p_value) == pytest.approx((4, 1, 0.0455), abs=1e-4)


def test_a_species_of_which_little_is_known_does_not_rank_first():
    reference = {"Obscure": traits(flocking="alone"), "Known": traits(wingspan_cm="95..110", speed_kmh="45..58")}
    assert identify(SEEN, reference, Method()).plausible == ["Known", "Obscure"]
    assert identify(SEEN, {"Obscure": reference["Obscure"]}, Method()).verdict == "cannot_tell"


def test_sensitivity_scales_the_variances():
    assert [found.chi2 for found in sensitivity(SEEN, KNOWN, Method()).values()] == pytest.approx([80, 40, 20, 10])


@pytest.mark.parametrize("significance", [0.01, MAX_SIGNIFICANCE])
def test_a_habit_lowers_a_rank_but_never_rules_out(significance):
    method, habits = Method(significance), traits(activity="night", flocking="flock")
    for _, seen in sightings(BIRDS, {"wingspan_cm": 0.1, "speed_kmh": 0.2}, 20):
        assert set(identify(seen, BIRDS, method).plausible) <= set(
            identify({**seen, **habits}, BIRDS, method).plausible
        )
    at_night = identify(traits(activity="night"), BIRDS, method).plausible
    assert len(at_night) == len(BIRDS) and at_night.index("Barn owl") < at_night.index("American crow")


@pytest.mark.parametrize(
    ("seen", "verdict"),
    [
        (traits(wingspan_cm="500..520"), "none_of_these"),
        (traits(wingspan_cm="150..180", speed_kmh="35..50"), "cannot_tell"),
        (traits(wingspan_cm="255..275", length_cm="145..155", darkness="white"), "shortlist"),
    ],
)
def test_verdicts(seen, verdict):
    assert identify(seen, BIRDS, Method()).verdict == verdict


def test_the_next_observation_is_the_one_in_which_the_leaders_differ():
    reference = {
        "Egret": traits(wingspan_cm="90..110", speed_kmh="35..45", darkness="white"),
        "Crow": traits(wingspan_cm="88..108", speed_kmh="38..48", darkness="black"),
    }
    assert identify(traits(wingspan_cm="80..120"), reference, Method()).look_next.name == "darkness"
    settled = identify(traits(wingspan_cm="80..120", darkness="black"), reference, Method())
    assert (settled.verdict, settled.plausible, settled.look_next) == ("one", ["Crow"], None)
    twins = dict.fromkeys("AB", reference["Crow"])
    assert identify(traits(wingspan_cm="80..120"), twins, Method()).look_next is None


def test_a_vague_trait_may_be_the_one_to_look_at_again():
    reference = {"Small": traits(wingspan_cm="55..65"), "Large": traits(wingspan_cm="130..150")}
    assert identify(traits(wingspan_cm="40..160"), reference, Method()).look_next.name == "wingspan_cm"


def test_pairs_that_cannot_be_told_apart():
    pairs = separability({name: BIRDS[name] for name in ("Carrion crow", "Rook", "White stork")}, Method())
    assert [pair for pair, found in pairs.items() if found.plausible] == [("Carrion crow", "Rook")]


@pytest.mark.parametrize("significance", [0.05, MAX_SIGNIFICANCE])
@pytest.mark.parametrize("errors", [{"wingspan_cm": 0.15, "wing_area_m2": 0.5}, {"length_cm": 0.1, "darkness": 0}])
def test_the_true_species_is_kept_as_often_as_promised(significance, errors):
    seen = sightings(BIRDS, errors, 3000)
    kept = fmean(compare(traits, BIRDS[species], Method(significance)).plausible for species, traits in seen)
    assert kept >= 1 - significance - 3 * (significance * (1 - significance) / len(seen)) ** 0.5
