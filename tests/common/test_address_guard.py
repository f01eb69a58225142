"""The decision alone. Nothing here connects to anything."""

import pytest

from mole.address_guard import may_connect, refusal_by_name
from mole.settings import Settings
from mole.urls import origin_of


def allowed(address, url="http://site.example/", home="https://feed.example/", networks=""):
    settings = Settings.from_environment({"MOLE_ALLOW_NETWORKS": networks})
    return may_connect(address, origin_of(url), origin_of(home), settings.allow_networks)


@pytest.mark.parametrize(
    "address",
    [
        *("127.0.0.1", "0.0.0.0", "10.1.2.3", "172.16.0.1", "192.168.1.1", "169.254.1.1", "100.64.0.1"),
        *("192.0.0.99", "224.0.0.1", "255.255.255.255", "::1", "::", "fe80::1%eth0", "fd00::1", "ff0e::1"),
        *("::ffff:127.0.0.1", "::10.0.0.1", "64:ff9b::10.0.0.1", "2002:7f00:1::", "fec0::1", "2001:db8::1"),
    ],
)
def test_an_address_that_is_not_global_is_refused(address):
    assert not allowed(address)


@pytest.mark.parametrize("address", ["93.184.216.34", "2606:2800:220:1::1", "::ffff:93.184.216.34"])
def test_a_global_address_is_allowed(address):
    assert allowed(address)


def test_a_source_that_names_a_machine_opens_that_host_and_port_alone():
    assert allowed("127.0.0.1", "http://127.0.0.1:81/x", home="http://127.0.0.1:81/")
    assert allowed("::1", "http://localhost:81/x", home="http://localhost:81/")
    assert not allowed("127.0.0.1", "http://127.0.0.1:82/x", home="http://127.0.0.1:81/")
    assert not allowed("10.0.0.2", "http://10.0.0.2/", home="http://10.0.0.1/")


def test_a_source_whose_name_resolves_to_a_private_address_opens_nothing():
    assert not allowed("10.0.0.1", "http://wiki.example/", home="http://wiki.example/")


def test_the_setting_opens_networks_and_single_ports():
    networks = "10.1.0.0/16, Wiki.example:8080, [fd00::1]:80"
    assert allowed("10.1.2.3", networks=networks) and not allowed("10.2.0.1", networks=networks)
    assert allowed("192.168.0.9", "http://wiki.example:8080/", networks=networks)
    assert not allowed("192.168.0.9", "http://wiki.example/", networks=networks)
    assert allowed("fd00::1", networks=networks)


@pytest.mark.parametrize(
    ("host", "is_refused"),
    [
        *((host, False) for host in ("news.example", "local.example.", "internal.co.uk", "8.8.8.8")),
        *(
            (host, True)
            for host in ("wiki", "wiki.", "db.internal.", "a.b.svc", "10.0.0.1", "[::1]", "0x7f.1")
        ),
        *((host, True) for host in ("postgres.mole_default", "kubernetes.default", "api.kube-system")),
        ("xn--e1afmkfd.xn--p1ai", False),
    ],
)
def test_a_host_that_cannot_be_resolved_is_judged_by_its_name(host, is_refused):
    target = origin_of(f"http://{host}/")
    assert (
        bool(refusal_by_name(target, target if host == "wiki" else None, Settings().allow_networks))
        == is_refused
    )
