import socket

import pytest

from tools.provider_facts.isolation import ToolError, enter_namespace, sealed_environment


@pytest.fixture
def interfaces(monkeypatch):
    return lambda *names: monkeypatch.setattr(socket, "if_nameindex", lambda: [*enumerate(names)])


def test_nothing_can_be_started_beside_another_interface(interfaces, tmp_path):
    interfaces("lo", "eth0")
    with pytest.raises(ToolError, match="found eth0"):
        sealed_environment(tmp_path)


def test_claiming_to_be_in_the_namespace_is_not_enough(interfaces, monkeypatch):
    interfaces("lo", "eth0")
    monkeypatch.setenv("TFAUDIT_PROVIDER_FACTS_NAMESPACE", "1")
    with pytest.raises(ToolError, match="found eth0"):
        enter_namespace([])


def test_no_credential_is_inherited(interfaces, monkeypatch, tmp_path):
    interfaces("lo")
    for name in ("AWS_ACCESS_KEY_ID", "AWS_PROFILE", "ARM_CLIENT_SECRET", "GOOGLE_CREDENTIALS"):
        monkeypatch.setenv(name, "inherited")
    environment = sealed_environment(tmp_path)
    assert "inherited" not in environment.values()
    assert environment["HOME"] == str(tmp_path)
    assert environment["AWS_EC2_METADATA_DISABLED"] == "true"
