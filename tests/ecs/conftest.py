import pytest


@pytest.fixture(params=[False, True], ids=["compiled", "debug"])
def debug(request):
    return request.param
