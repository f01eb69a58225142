import pytest

from mole.errors import BadInput
from mole.settings import Settings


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


def test_a_misspelt_setting_is_pointed_out(caplog):
    Settings.from_environment({"MOLE_DATABSE_URL": "x", "MOLE_SECRET_URL": "x"})
    assert caplog.messages == [
        "MOLE_DATABSE_URL is not a setting, and is ignored. Did you mean MOLE_DATABASE_URL?"
    ]
