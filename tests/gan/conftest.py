from types import SimpleNamespace

import pytest

import xytopo_gan as xg


@pytest.fixture(scope="session")
def generator():
    return xg.load_generator()


@pytest.fixture
def blank_plots(monkeypatch):
    """Drawing takes far longer than these tiny runs."""
    blank = SimpleNamespace(savefig=lambda stream, format: None)
    for name in ("monitoring_figure", "embedding_figure"):
        monkeypatch.setattr(f"xytopo_gan.training.folder.{name}", lambda _: blank)
