"""Reading actions, the setting and the screen, and knowing when to go on."""

import pytest

from mole.errors import BadInput
from mole.settings import Settings
from mole.spec.action_reader import read_actions
from mole.spec.actions import Action
from mole.spec.node import Node
from mole_fetcher.app.activity import Activity
from mole_fetcher.app.mitmdump import Event
from mole_fetcher.app.screen import Screen
from tests.fetcher.app.phones import SCREEN


def read(step):
    return read_actions(Node.of([step], "actions"), "app")[0]


@pytest.mark.parametrize(
    ("step", "action"),
    [
        ({"tap": "540,1200"}, Action(tap=(540, 1200))),
        ({"tap": "540 1200"}, Action(tap=(540, 1200))),
        ({"tap": 2024}, Action(tap="2024")),
        ({"fill": [5, 6], "with": "a"}, Action(fill="5,6", text="a")),
        ({"swipe": 3}, Action(swipe=3)),
        ({"swipe": "1, 2, 3, 4"}, Action(swipe=(1, 2, 3, 4))),
        ({"launch": "a.b/.Main$1"}, Action(launch="a.b/.Main$1")),
    ],
)
def test_actions_are_read_as_people_write_them(step, action):
    assert read(step) == action


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ({"tap": [1, 2, 3]}, "takes 2 numbers"),
        ({"swipe": "upp"}, 'Did you mean "up"'),
        ({"swipe": 0}, "a number from 1"),
        ({"launch": "a.b; reboot"}, "a package or an activity"),
        ({"open": "example.com"}, "with its scheme"),
        ({"pause": 2}, "a number and a unit"),
    ],
)
def test_a_bad_action_is_refused(step, message):
    with pytest.raises(BadInput, match=message):
        read(step)


def test_the_listeners_address_or_port_may_be_left_out():
    def address(text):
        return str(Settings.from_environment({"MOLE_APP_LISTEN": text}).app_listen)

    given = "0.0.0.0", "9090", "localhost:81", "[::]:81"
    assert list(map(address, given)) == ["0.0.0.0:8080", "127.0.0.1:9090", "127.0.0.1:81", "[::]:81"]
    for bad in "phone:8080", "0.0.0.0:0", "1.2.3:80", "70000":
        with pytest.raises(BadInput, match=r"^MOLE_APP_LISTEN: .* an IP address and a port"):
            address(bad)


def test_a_label_is_a_text_a_description_or_an_id_of_something_visible():
    odd = '<node text="Gone" bounds="[0,0][0,0]"/><node text=\'"A" &amp; b\' bounds="[0,0][2,2]"/>'
    screen = Screen(SCREEN + '<node text="&#55357;&#56832;" bounds="[0,0][4,4]"/>' + odd)
    labels = "search", "query", "com.example.news:id/query", '"a" & B'
    assert [screen.find(each, field=False).centre for each in labels] == [
        (900, 50),
        (400, 50),
        (400, 50),
        (1, 1),
    ]
    assert screen.find("Search", field=True).centre == (400, 50)
    assert screen.find("Gone", field=False) is None


def settles_at(*events):
    activity, coming = Activity(), dict(events)
    for second in range(60):
        if second in coming:
            activity.record(coming[second], 100 + second)
        if activity.has_settled(100, 100 + second):
            return second
    return None


def test_an_action_waits_for_what_it_set_off_but_not_for_chatter_or_a_stream():
    def request(what, *matches):
        return Event(what, 0, id="a", matches=matches)

    assert settles_at() == 1
    assert settles_at((0, request("began", "feed")), (9, request("ended", "feed"))) == 10
    assert settles_at((0, request("began", "feed"))) == 20
    assert settles_at(*((second, request("ended")) for second in range(60))) == 5
