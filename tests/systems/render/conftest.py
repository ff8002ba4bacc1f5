import pytest

from ecotope.systems.render.live import past


@pytest.fixture
def every_moment(monkeypatch):
    """A session takes its snapshots by the clock. With this it takes one whenever the world has gone on."""
    monkeypatch.setattr(past, "_SECONDS_APART", 0.0)
    monkeypatch.setattr(past, "_SHARE_OF_TIME", 1e12)
