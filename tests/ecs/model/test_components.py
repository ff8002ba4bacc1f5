import numpy as np
import pytest

from ecotope.ecs import EcotopeError, array, component


def test_an_array_takes_its_shape_as_numpy_does_too():
    @component
    class Tables:
        one: np.ndarray = array((2, 3), dtype=int)
        other: np.ndarray = array(2, 3, dtype=int)

    assert Tables().one.tolist() == Tables().other.tolist() == [[0] * 3] * 2


@pytest.mark.parametrize("shape", [(), (0,), (2.5,), (2, int), ((2, 3), int), ("3",)])
def test_a_wrong_shape_is_shown_the_right_form(shape):
    with pytest.raises(EcotopeError, match=r"array\(2, 16, dtype=int\)"):
        array(*shape)
