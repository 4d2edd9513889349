import gc
import os

import pytest
from hypothesis import settings

# With PyTorch loaded, each search for garbage goes through millions of objects.
gc.set_threshold(100_000)
os.environ["HF_HUB_OFFLINE"] = "1"
settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")


@pytest.fixture(autouse=True)
def own_cache(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("FEWLABEL_CACHE", str(tmp_path_factory.getbasetemp() / "cache"))
