import pytest


@pytest.fixture(autouse=True)
def home(settings, tmp_path):
    """Ids start again in each test, and folders are named by them."""
    settings.HOME = tmp_path / "home"
    settings.HOME.mkdir()
    settings.MEDIA_ROOT = settings.HOME / "files"
    return settings.HOME
