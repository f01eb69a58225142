"""A stand-in for adb and a device's programs: `android.py FOLDER PROGRAM ARGUMENT...`.

`adb shell` goes through a real `sh`, and the app makes real requests through the proxy that has been set.
"""

import json
import os
import sys
import time
from pathlib import Path

FOLDER, PROGRAM, ARGUMENTS = Path(sys.argv[1]), sys.argv[2], sys.argv[3:]
PLAN = json.loads((FOLDER / "plan.json").read_text())
DEVICE = Path(os.environ.get("DEVICE", FOLDER))


def read(name, default=""):
    return (DEVICE / name).read_text() if (DEVICE / name).exists() else default


def adb(*arguments):
    if arguments == ("devices",):
        print("List of devices attached", *(f"{k}\t{v}" for k, v in PLAN["devices"].items()), "", sep="\n")
        return
    option, serial, command, *rest = arguments
    if option != "-s" or PLAN["devices"].get(serial) != "device":
        sys.exit(f"error: device '{serial}' not found")
    (device := FOLDER / serial).mkdir(exist_ok=True)
    if command == "shell":
        line = " ".join(rest[rest[0] == "-T" :])  # as adb does, with no quoting
        os.chdir(device)
        environment = {"PATH": str(FOLDER / "system"), "DEVICE": str(device), "TMPDIR": str(device)}
        os.execve("/bin/sh", ["sh", "-c", line], environment)
    elif rest[0] == "--remove":
        (device / rest[1]).unlink()
    else:
        (device / rest[0]).write_text(rest[1].removeprefix("tcp:"))


def settings(verb, table, name, value=None):
    if verb == "get":
        print(read(name, "null"))
    else:
        (DEVICE / name).write_text(value)


def cmd(*arguments):
    known = arguments[-1] == PLAN["package"]
    print(f"priority=0 preferredOrder=0\n{PLAN['package']}/.Main$1" if known else "No activity found")


def am(*arguments):
    print(f"Starting: Intent {{ dat={arguments[-1]} }}")
    if "-n" in arguments:
        (DEVICE / "swipes").write_text("")
        react("launch")
    elif arguments[-1].startswith("nothing:"):
        print(f"Error: Activity not started, unable to resolve Intent {{ dat={arguments[-1]} }}")
    else:
        react("open")


def input_(verb, *rest):
    typed = read("typed")
    if verb == "text":
        (text,) = rest
        (DEVICE / "typed").write_text(typed + text.replace("%s", " "))
    elif verb == "keyevent":
        (DEVICE / "typed").write_text(typed[: max(0, len(typed) - rest.count("KEYCODE_DEL"))])
    elif verb == "swipe":
        (DEVICE / "swipes").write_text(swipes := read("swipes") + "|")
        react(f"swipe {len(swipes)}")
    else:
        react(" ".join([verb, *rest]))


def uiautomator(verb, path):
    scrolled = min(len(read("swipes")), PLAN["list_ends_after"])
    nodes = (
        PLAN["screen"].replace("TYPED", read("typed")) + f'<node text="row {scrolled}" bounds="[0,0][9,9]"/>'
    )
    Path(path).write_text(f"<?xml version='1.0' encoding='UTF-8' ?><hierarchy>{nodes}</hierarchy>")
    print(f"UI hierchary dumped to: {path}")


def dumpsys(*_):
    print("  Display: mDisplayId=0\n    init=2000x1000 420dpi cur=1000x2000 app=1000x1900")


def react(event):
    """After the command has returned, as an app does."""
    if not (urls := PLAN["requests"].get(event)):
        return
    import ssl
    from contextlib import suppress
    from urllib import parse, request

    port = read(f"tcp:{read('http_proxy').partition(':')[2]}")
    proxies = dict.fromkeys(["http", "https"], f"http://127.0.0.1:{int(port)}")
    trust = ssl.create_default_context(cafile=PLAN["trusts"])
    client = request.build_opener(request.ProxyHandler(proxies), request.HTTPSHandler(context=trust))
    client.addheaders = [("X-Device", DEVICE.name)]
    sys.stdout.flush()
    if os.fork():
        return
    for number in range(3):
        os.dup2(os.open(os.devnull, os.O_RDWR), number)
    time.sleep(0.02)
    for url in urls:
        with suppress(OSError):
            client.open(url.replace("TYPED", parse.quote(read("typed"), safe="")), timeout=30).read()


with (FOLDER / "calls.jsonl").open("a") as calls:
    print(json.dumps([DEVICE.name, PROGRAM, *ARGUMENTS]), file=calls)
programs = {
    each.__name__.rstrip("_"): each for each in (adb, settings, cmd, am, input_, uiautomator, dumpsys)
}
programs[PROGRAM](*ARGUMENTS)
