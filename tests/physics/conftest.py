import pytest


@pytest.fixture(params=[(True, True), (True, False), (False, True), (False, False)], ids=str)
def periodic(request):
    return request.param


@pytest.fixture(params=[False, True], ids=["whole", "masked"])
def masked(request):
    return request.param
