"""What can be checked without Docker. `make test-compose` runs the file."""

import re
from dataclasses import fields
from pathlib import Path

import yaml

from mole.settings import Settings

SERVICES = yaml.safe_load((Path(__file__).parents[2] / "docker-compose.yml").read_text())["services"]


def test_every_setting_reaches_every_service_that_could_use_it():
    settings = {f"MOLE_{setting.name.upper()}" for setting in fields(Settings)} - {"MOLE_HOME"}
    missing = {
        name: settings - SERVICES[name]["environment"].keys()
        for name in ("scheduler", "fetcher", "previewer", "processor", "notifier", "console")
    }
    index = {"MOLE_INDEX_URL", "MOLE_INDEX_API_KEY", "MOLE_INDEX_SHARDS"}
    servers = {"MOLE_DATABASE_URL", "MOLE_BROKER_URL", "MOLE_ARCHIVE_URL", *index}
    assert missing.pop("previewer") == {"MOLE_TOKEN", "MOLE_READ_TOKEN", "MOLE_PREVIEWER", *servers}
    assert missing == {
        "scheduler": set(),
        "console": set(),
        "fetcher": {"MOLE_PREVIEWER", "MOLE_INDEX_SHARDS"},
        "processor": {"MOLE_PREVIEWER"},
        "notifier": {"MOLE_PREVIEWER"},
    }


def test_the_stores_keys_reach_all_that_have_the_database_and_never_a_fetcher():
    keys = [
        "MOLE_TOKEN",
        "MOLE_READ_TOKEN",
        "MOLE_INDEX_API_KEY",
        "AWS_ACCESS_KEY_ID",
        "AWS_SECRET_ACCESS_KEY",
        "AWS_SESSION_TOKEN",
        "AWS_REGION",
        "AWS_ENDPOINT_URL",
    ]
    for name in "scheduler", "processor", "notifier", "console":
        service = SERVICES[name]
        assert service["environment"]["PGPASSWORD"] and "postgres" in service["depends_on"]
        assert all(service["environment"][key] is None for key in ("MOLE_ARCHIVE_URL", *keys))
    # It reads all of `.env`.
    keys += "POSTGRES_PASSWORD", "PGPASSWORD", "MOLE_DATABASE_URL", "MOLE_INDEX_URL"
    assert all(SERVICES["fetcher"]["environment"][key] == "" for key in keys)
    assert SERVICES["previewer"]["environment"].keys().isdisjoint(keys)


def test_only_the_services_that_use_secrets_get_them():
    read = {
        (name, file["path"]) for name, service in SERVICES.items() for file in service.get("env_file", ())
    }
    assert read == {("fetcher", ".env"), ("notifier", ".env.alerts"), ("console", ".env.alerts")}


def test_the_services_that_fetch_have_the_browser_and_are_confined_for_it():
    targets = {name: service["build"]["target"] for name, service in SERVICES.items() if "build" in service}
    browsing = {name for name, target in targets.items() if target == "browser"}
    assert browsing == {"fetcher", "previewer"}
    on_the_web = {name for name, service in SERVICES.items() if "web" in service.get("networks", ())}
    assert on_the_web == {"rabbitmq", *browsing}
    ports = [port for name in SERVICES.keys() - on_the_web for port in SERVICES[name].get("ports", ())]
    published = {re.search(r"\$\{.*\}", port)[0] for port in ports}
    for service in map(SERVICES.get, browsing):
        assert service["networks"] == ["web"]
        assert set(re.findall(r"\$\{\w+:-\d+\}", service["environment"]["CLOSED_PORTS"])) == published
        assert service["cap_drop"] == ["ALL"] and "no-new-privileges:true" in service["security_opt"]
        gigabytes = int(re.fullmatch(r"\$\{\w+:-(\d+)g\}", service["mem_limit"])[1])
        # A spent Chromium finishes its pages beside its successor.
        assert gigabytes * 2**30 >= 2 * Settings.browser_memory


def test_every_service_is_watched_and_none_listens_beyond_loopback():
    lasting = [service for name, service in SERVICES.items() if not name.startswith("kibana-import")]
    for service in lasting:
        assert service["restart"] == "unless-stopped" and service["healthcheck"]["test"]
        assert all(port.startswith("127.0.0.1:") for port in service.get("ports", ()))
        if "CLOSED_PORTS" not in service["environment"]:  # or deploy/confine.sh sees to both
            assert service["init"] and service.get("user") not in ("0", "root")
            assert "build" in service or service["user"]
        if "curl" in (check := service["healthcheck"]["test"]):
            assert check[check.index("--noproxy") + 1] == "*"
