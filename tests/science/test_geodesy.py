import numpy as np
import pytest

from app.errors import BadInput
from app.science.geodesy import Origin


def test_a_degree_at_the_equator_has_its_known_length():
    east_m, north_m = Origin(0, 0).to_local([0, 1], [1, 0])
    assert east_m == pytest.approx([111_319.49, 0], abs=0.01)
    assert north_m == pytest.approx([0, 110_574.39], abs=0.01)


@pytest.mark.parametrize("origin", [Origin(53.45, 6.81), Origin(-17, 179.999), Origin(89.9, 0)])
def test_local_metres_survive_the_round_trip(origin):
    local_m = np.random.default_rng(0).uniform(-50_000, 50_000, (2, 100))
    assert np.allclose(origin.to_local(*origin.to_geographic(*local_m)), local_m, rtol=0, atol=1e-6)
    assert origin.to_local(*origin.to_geographic(3, 4)) == pytest.approx((3, 4))


@pytest.mark.parametrize("place", [(91, 0, 0), (0, float("nan"), 0), (0, 0, 20_000)])
def test_an_impossible_origin_is_refused(place):
    with pytest.raises(BadInput):
        Origin(*place)
