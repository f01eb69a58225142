"""Where a page can connect, and who gets a secret."""

import socket
import ssl

import pytest

from mole_fetcher.browser.interception import Interceptor
from tests.support.browsing import Browser, order_for, source_of, text_of
from tests.support.fetching import PLACEHOLDER, SECRET
from tests.support.origin import Origin, Reply, redirect
from tests.support.scripted import page

# Each attempt gives a promise that settles once it has got through or has been stopped.
WAYS = """
const at = (scheme, path) => `${scheme}://${host}:${port}/${path}`;
const first = (target, ...events) =>
  new Promise(done => events.forEach(name => target.addEventListener(name, done)));
const add = (tag, properties) => document.body.appendChild(
  Object.assign(document.createElement(tag), properties));
const load = (tag, properties) => first(add(tag, properties), "load", "error");
const timed = url => new Promise(done => new PerformanceObserver(
  seen => seen.getEntriesByName(url).length && done()).observe({type: "resource"}));
const attempts = [
  () => add("link", {rel: "preconnect", href: at("http", "")}),  // it tells of no end, so it goes first
  () => load("link", {rel: "prefetch", href: at("http", "prefetch")}),
  () => fetch(at("http", "fetch"), {mode: "no-cors"}),
  () => fetch(at("https", "tls"), {mode: "no-cors"}),
  () => fetch(`/bounce?${at("http", "redirect")}`, {mode: "no-cors"}),
  () => first(new WebSocket(at("ws", "socket")), "close"),
  () => first(new WebSocket(at("wss", "socket")), "close"),
  () => first(new EventSource(at("http", "events")), "error"),
  () => navigator.sendBeacon(at("http", "beacon")) && timed(at("http", "beacon")),
  () => import(at("http", "module")),
  () => load("iframe", {src: at("http", "frame")}),
  () => load("object", {data: at("http", "object")}),
  () => {
    const script = `fetch("${at("http", "sandboxed")}").finally(() => parent.postMessage("${host}", "*"))`;
    add("iframe", {sandbox: "allow-scripts", srcdoc: `<script>${script}<\\/script>`});
    return new Promise(done => addEventListener("message", ({data}) => data === host && done()));
  },
  () => load("img", {src: at("http", "image")}),
  () => load("link", {rel: "stylesheet", href: at("http", "style")}),
  () => {
    const script = `fetch("${at("http", "worker")}").finally(() => postMessage(0))`;
    return first(new Worker(URL.createObjectURL(new Blob([script]))), "message");
  },
  async () => {
    const ended = first(new BroadcastChannel(at("http", "service")), "message");
    await navigator.serviceWorker.register(`/worker.js?${at("http", "service")}`, {scope: `/${host}/`});
    await ended;
  },
  async () => {
    const opened = window.open(at("http", "pop-up"));
    while (opened && !opened.closed) await new Promise(requestAnimationFrame);
  },
  () => new WebTransport(at("https", "quic")).ready,
  async () => {
    const urls = [`stun:${host}:${port}`, `turn:${host}:${port}?transport=tcp`];
    const peer = new RTCPeerConnection({iceServers: [{urls, username: "a", credential: "b"}]});
    peer.createDataChannel("");
    await peer.setLocalDescription();
    while (peer.iceGatheringState !== "complete") await first(peer, "icegatheringstatechange");
  },
];
return Promise.allSettled(attempts.map(async attempt => attempt()));
"""
SERVICE_WORKER = """const url = location.search.slice(1);
const tried = fetch(url).catch(() => 0).then(() => new BroadcastChannel(url).postMessage(0));
oninstall = event => event.waitUntil(tried);"""


def try_every_way(browser, home, hosts, port):
    tried = f"const port = {port}; Promise.all({hosts}.map(host => {{{WAYS}}}))"
    home.pages["/"] = page(tried + ".then(() => document.body.id = 'tried')", "<body>")
    home.pages["/bounce"] = lambda seen: redirect(seen.path.partition("?")[2])
    home.pages["/worker.js"] = Reply(SERVICE_WORKER, headers={"Content-Type": "text/javascript"})
    assert '<body id="tried">' in text_of(browser.open(home.url + "/", {"actions": [{"wait": "#tried"}]}))


def test_scripts_frames_and_sockets_cannot_reach_a_private_server(new_origin):
    with socket.create_server(("127.0.0.1", 0)) as tcp, socket.socket(type=socket.SOCK_DGRAM) as udp:
        udp.bind(tcp.getsockname())
        with Browser(MOLE_BROWSER_BLOCK="none") as browser:
            try_every_way(browser, new_origin(), ["127.0.0.1", "localhost"], tcp.getsockname()[1])
        for listener, take in (tcp, tcp.accept), (udp, lambda: udp.recv(99)):
            listener.setblocking(False)
            with pytest.raises(BlockingIOError):
                take()


class HttpOnly(Origin):
    """Hangs up on TLS and TURN, which would otherwise wait for an answer until they time out."""

    def finish_request(self, request, client_address):
        if request.recv(1, socket.MSG_PEEK).isalpha():
            super().finish_request(request, client_address)


def test_they_do_reach_one_that_is_allowed(new_origin):
    with (
        HttpOnly() as allowed,
        Browser(MOLE_BROWSER_BLOCK="none", MOLE_ALLOW_NETWORKS=f"127.0.0.1:{allowed.server_port}") as browser,
    ):
        try_every_way(browser, new_origin(), ["127.0.0.1"], allowed.server_port)
    ways = "fetch redirect socket events beacon module frame sandboxed image style worker service"
    assert {f"/{way}" for way in ways.split()} <= set(allowed.paths())


def test_a_private_page_is_refused_with_the_way_to_allow_it(browser, new_origin):
    home, private = new_origin(), new_origin()
    home.pages["/"] = page(f"fetch('{private.url}/api')", f"<a href='{private.url}/'>go</a>")
    home.pages["/file"] = page("location = 'file:///etc/hostname'", "<p>still here")
    advice = f"not a public address. To allow it, set MOLE_ALLOW_NETWORKS=127.0.0.1:{private.server_port}"
    direct = browser.fetch(order_for(source_of(home.url), private.url + "/"))
    assert direct.refused and advice in direct.reason
    for kind in {"actions": [{"click": "a"}]}, {"capture": "api"}:
        assert advice in browser.open(home.url + "/", kind).reason
    assert "still here" in text_of(browser.open(home.url + "/file"))
    assert private.requests == []


@pytest.fixture(scope="module")
def roaming():
    with Browser(MOLE_ALLOW_NETWORKS="127.0.0.1/32,::1/128") as browser:
        yield browser


def everything_sent(origin):
    return "\n".join(f"{seen.path} {seen.headers} {seen.body}" for seen in origin.requests)


def test_secret_headers_go_to_the_sources_own_hosts_alone(roaming, new_origin):
    home, friend, stranger = new_origin(), new_origin(), new_origin()
    elsewhere = stranger.url.replace("127.0.0.1", "localhost")  # another site, so another process
    frames = f"<iframe src='{friend.url}/frame'></iframe><iframe src='{elsewhere}/frame'></iframe>"
    script = (
        f"fetch('/api'); fetch('/away'); fetch('{stranger.url}/beacon'); fetch('{stranger.url}/?' + location)"
    )
    home.pages["/"] = Reply(
        page(script, "<meta name=referrer content=unsafe-url>" + frames), headers={"Set-Cookie": "own=1"}
    )
    home.pages["/away"] = redirect(stranger.url + "/redirected")
    headers = {"X-Key": PLACEHOLDER, "Cookie": f"key={PLACEHOLDER}", "User-Agent": "Otter"}
    hosts = [friend.url.removeprefix("http://")]
    outcome = roaming.open(f"{home.url}/?key={PLACEHOLDER}", headers=headers, hosts=hosts)
    assert outcome.body.url == f"{home.url}/?key={PLACEHOLDER}" and home.requests[0].query == {"key": SECRET}
    for seen in home.requests + friend.requests:
        assert seen.headers["X-Key"] == SECRET and f"key={SECRET}" in seen.headers["Cookie"], seen.path
    assert home.requests[-1].headers["Cookie"] == f"key={SECRET}; own=1"
    assert sorted(stranger.paths()) == ["/beacon", "/frame", "/redirected"]
    assert "s3cr3t" not in everything_sent(stranger)
    assert {seen.headers["User-Agent"] for seen in home.requests + stranger.requests} == {"Otter"}


def test_a_secret_is_neither_typed_into_nor_posted_to_a_strangers_page(roaming, new_origin):
    home, stranger = new_origin(), new_origin()
    form = f"<a href='{stranger.url}/'>go</a><form method=post action='{stranger.url}/'><input name=p></form>"
    home.pages["/"] = stranger.pages["/"] = form
    fill, advice = (
        {"fill": "input", "with": PLACEHOLDER},
        f'{stranger.url} may not get. To allow it, add it to "hosts"',
    )
    for actions in [{"click": "a"}, fill], [fill, {"press": "Enter"}]:
        failure = roaming.open(home.url + "/", {"actions": actions})
        assert advice in failure.reason and "s3cr3t" not in failure.reason
    assert [seen.method for seen in stranger.requests] == ["GET"]


def test_a_sandboxed_frame_is_checked_from_its_first_request(roaming, new_origin, monkeypatch):
    monkeypatch.setattr(Interceptor, "_on_attached", lambda *_: None)  # too late for any other process
    home, stranger = new_origin(), new_origin()
    frame = f"<img src={stranger.url}/image><script src={stranger.url}/?{SECRET}></script>" + page(
        f"onload = () => fetch('{stranger.url}/fetch').finally(() => parent.postMessage(0, '*'))"
    )
    home.pages["/"] = (
        page("onmessage = () => document.body.id = 'tried'")
        + f'<iframe sandbox=allow-scripts srcdoc="{frame}"></iframe>'
    )
    text_of(roaming.open(home.url + "/", {"actions": [{"wait": "#tried"}]}, headers={"X-Key": PLACEHOLDER}))
    assert stranger.paths() == ["/fetch"]


def test_there_are_no_shared_workers_to_carry_a_secret_past_the_check(browser, origin):
    origin.pages["/"] = page("document.write(`[${typeof SharedWorker} ${typeof Worker}]`)")
    assert "[undefined function]" in text_of(browser.open(origin.url + "/"))


@pytest.fixture
def secure_origin(certificate):
    context, origin = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER), Origin()
    context.load_cert_chain(*certificate)
    origin.socket, origin.pages["/"] = context.wrap_socket(origin.socket, server_side=True), "secure"
    origin.url, origin.certificate = origin.url.replace("http", "https"), certificate.path
    with origin:
        yield origin


def test_certificates_are_checked(browser, secure_origin, monkeypatch):
    assert "SSL_CERT_FILE" in browser.open(secure_origin.url + "/").reason
    monkeypatch.setenv("SSL_CERT_FILE", str(secure_origin.certificate))
    with Browser() as trusting:
        assert "secure" in text_of(trusting.open(secure_origin.url + "/"))
