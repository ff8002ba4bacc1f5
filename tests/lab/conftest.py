import pytest

from .helpers import write_project


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def town(tmp_path):
    return write_project(tmp_path / "my café")
