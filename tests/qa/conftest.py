import pytest


@pytest.fixture(autouse=True)
def no_overlap(monkeypatch):
    monkeypatch.setattr("qa.final_labels.update.OVERLAP_SHARE", 0)
