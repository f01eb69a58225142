"""Alerts as a person makes and follows them, in a real browser."""

from playwright.sync_api import expect

from tests.support.alerting import Receiver, feed
from tests.support.clicking import follow, press
from tests.support.command import wait_until
from tests.support.console import Client
from tests.support.destinations import Mailbox
from tests.support.origin import Reply

STORIES = [
    ("Night ferry returns", "The ferries will run until two in the morning from May, the port has said."),
    ("Harbour bridge reopens", "After a year of repairs, the bridge is open to buses and bicycles again."),
    ("<img src=x onerror=alert(1)> Ferry fares rise", "A single ticket costs three pounds from Monday."),
]


def test_an_alert_is_made_tested_followed_edited_and_removed(embedded, origin, page, look):
    hook, main = Receiver(origin), page.get_by_role("main")
    origin.pages |= {"/feed": feed(*STORIES), "/gone": Reply(status=410)}
    embedded.apply({"name": "town", "url": f"{origin.url}/feed", "every": "1s"})
    client = Client.of(embedded.start("run"))
    wait_until(lambda: len(client.json("/api/search")["documents"]) == 3)
    page.goto(client.url)
    follow(page, "Alerts")
    expect(main).to_contain_text("No alerts yet")
    look(page, "alerts-empty")

    page.goto(f"{client.url}/alerts/new?query=ferry&source=town&where=site%3D127.0.0.1&to={hook.url}")
    last_week, destinations = page.get_by_label("Last week"), page.get_by_label("Destinations")
    expect(page.get_by_label("Conditions").first).to_have_value("site=127.0.0.1")
    expect(destinations).to_have_value("")
    page.get_by_label("Conditions").first.fill("price<cheap")
    expect(last_week).to_contain_text('Condition 1: "price<cheap": < needs a number')
    page.get_by_label("Conditions").first.fill("")
    expect(last_week).to_contain_text("matched 2 new documents")
    page.get_by_label("Words").fill("ferry OR bridge")
    expect(last_week).to_contain_text("matched 3 new documents")
    page.get_by_label("Changes").check()

    destinations.first.fill(f"{hook.url}?token=hunter2x")
    destinations.nth(1).fill("slak://x")
    press(page, "Create alert")
    expect(page.get_by_role("alert")).to_contain_text('Destination 2: "slak://" is no service')
    destinations.nth(1).fill(f"{origin.url}/gone")
    with Mailbox(("mole@example.com", "p@ss word")) as mailbox:
        page.get_by_text("Add a mail address").click()
        page.get_by_label("Mail to").fill("ann@example.com")
        page.get_by_label("SMTP server").fill(f"127.0.0.1:{mailbox.port}")
        page.get_by_label("Encryption").select_option("insecure")
        page.get_by_label("User name").fill("mole@example.com")
        page.get_by_label("Password").fill("p@ss word")
        press(page, "Send a test")
        expect(page.get_by_role("alert")).to_contain_text("410 Gone")
        assert mailbox.recipients == ["ann@example.com"] and len(hook.events) == 1
        assert client.json("/api/alerts") == {"alerts": []}
        look(page, "alert-new")

        press(page, "Create alert")
        expect(main).to_contain_text("Saved ferry OR bridge.")
        look(page, "alert-unused")
        edited = (STORIES[0][0], STORIES[0][1].replace("two", "four"))
        origin.pages["/feed"] = feed(
            ("Ferry strike called off", "Crews accept an offer."), edited, *STORIES[1:]
        )
        expect(page.get_by_label("Events")).to_contain_text("Ferry strike called off")
        expect(page.get_by_label("Events").locator("ins")).to_have_text("four")
        expect(page.get_by_label("Deliveries")).to_contain_text("failing")
        expect(page.get_by_label("Deliveries")).to_contain_text("It answered 410 Gone")
        look(page, "alert")
        assert "hunter2x" not in page.content() and "ss%20word" not in page.content()
        follow(page, "Alerts")
        look(page, "alerts")

        follow(page, "ferry OR bridge")
        follow(page, "Edit")
        expect(last_week).to_contain_text("matched 1 changed document")
        assert "hunter2x" not in page.content()
        destinations.nth(1).fill("")
        page.get_by_role("combobox", name="Send").select_option("at")
        page.get_by_label("Time zone").fill("Europe/Berlin")
        look(page, "alert-edit")
        press(page, "Save")
        expect(main).to_contain_text("daily at 07:00 Europe/Berlin")
        before = len(mailbox.messages)
        press(page, "Send a test")
        expect(main).to_contain_text("Sent a test: mail to ann@example.com")
        assert len(mailbox.messages) == before + 1
        assert {path for path in origin.paths() if "hook" in path} == {"/hook?token=hunter2x"}

    page.get_by_text("Remove this alert").click()
    press(page, "Remove ferry OR bridge")
    expect(main).to_contain_text("No alerts yet")
