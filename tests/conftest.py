import gc
import os
import signal

import pytest


@pytest.fixture(scope="session", autouse=True)
def compile_cache(tmp_path_factory):
    """One cache for the whole run, and for the processes it starts, unless ECOTOPE_CACHE names one to keep."""
    with pytest.MonkeyPatch.context() as patch:
        base = tmp_path_factory.getbasetemp()
        shared = base.parent if "PYTEST_XDIST_WORKER" in os.environ else base
        if not os.environ.get("ECOTOPE_CACHE"):
            patch.setenv("ECOTOPE_CACHE", str(shared / "cache"))
        patch.setenv("XDG_STATE_HOME", str(tmp_path_factory.mktemp("state")))
        yield


@pytest.fixture(scope="module", autouse=True)
def short_collections():
    """Compiling leaves millions of objects behind, which would make each later full collection take seconds."""
    gc.collect()
    gc.freeze()


@pytest.fixture(scope="session", autouse=True)
def ctrl_c():
    """A shell starts a background job with Ctrl-C ignored, and the tests that press it would then never end."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
