import pytest

from tests.llm_server import LlmServer


@pytest.fixture(autouse=True)
def _no_llm(monkeypatch):
    monkeypatch.delenv("MISSPOKE_LLM_MODEL", raising=False)


@pytest.fixture
def llm(monkeypatch):
    with LlmServer() as server:
        server.configure(monkeypatch)
        monkeypatch.setenv("MISSPOKE_LLM_CONCURRENCY", "1")
        yield server
