import pytest


@pytest.fixture(autouse=True)
def own_surroundings(tmp_path, monkeypatch):
    """No token, proxy or git configuration of whoever runs the tests."""
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    for name in ("GITHUB_TOKEN", "GITLAB_TOKEN", "GIT_ASKPASS"):
        monkeypatch.delenv(name, raising=False)
