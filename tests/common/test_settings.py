import pytest
from hypothesis import given
from hypothesis import strategies as st

from mole.errors import BadInput
from mole.settings import Settings
from mole.units import format_duration, parse_duration, parse_moment


def test_settings_are_read_in_their_units_and_empty_means_unset():
    settings = Settings.from_environment(
        {
            "MOLE_MAX_BODY": "2MiB",
            "MOLE_FETCH_TIMEOUT": "1m30s",
            "MOLE_BROKER_URL": " ",
            "MOLE_MAX_REDIRECTS": "0",
        }
    )
    assert (settings.max_body, settings.fetch_timeout, settings.broker_url) == (2 * 2**20, 90, None)
    assert settings.max_redirects == 0


@pytest.mark.parametrize(
    ("name", "value"),
    [
        ("MOLE_DATABASE_URL", "mysql://me:hunter2@db/x"),
        ("MOLE_DATABASE_URL", "postgresql://me:hunter2@db:port/x"),
        ("MOLE_DATABASE_URL", "me:hunter2@db"),
        ("MOLE_BROKER_URL", "rabbit:5672"),
        ("MOLE_INDEX_URL", "http://"),
        ("MOLE_NAMESPACE", "Has Space"),
        ("MOLE_USER_AGENT", "a\nb"),
        ("MOLE_ALLOW_NETWORKS", "10.0.0.0/99"),
        ("MOLE_MAX_BODY", "big"),
        ("MOLE_FETCH_TIMEOUT", "60"),
        ("MOLE_WINDOW", "0"),
    ],
)
def test_a_bad_setting_is_named_without_its_password(name, value):
    with pytest.raises(BadInput, match=f"^{name}: ") as refused:
        Settings.from_environment({name: value})
    assert "hunter2" not in str(refused.value)


@given(st.integers(0, 10**9))
def test_a_duration_reads_back(tenths):
    assert parse_duration(format_duration(tenths / 10)) == pytest.approx(tenths / 10)


def test_a_moment_is_a_duration_ago_or_a_date():
    assert parse_moment("1d", now=86_400 * 2) == "1970-01-02T00:00:00Z"
    assert parse_moment("2024-03-05", now=0) == "2024-03-05T00:00:00Z"
    assert parse_moment("2024-03-05T08:00+08:00", now=0) == "2024-03-05T00:00:00Z"
    with pytest.raises(BadInput):
        parse_moment("yesterday", now=0)


def test_a_misspelt_setting_is_pointed_out(caplog):
    Settings.from_environment({"MOLE_DATABSE_URL": "x", "MOLE_SECRET_URL": "x"})
    assert caplog.messages == [
        "MOLE_DATABSE_URL is not a setting, and is ignored. Did you mean MOLE_DATABASE_URL?"
    ]
