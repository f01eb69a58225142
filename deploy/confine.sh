#!/bin/sh -e
# Stands in front of `mole` in the image that has Chromium, so `docker compose exec` comes this way too.
# Compose starts it as root, to close CLOSED_PORTS. Mole itself runs with no privilege.

# Docker Desktop lets every container reach the host's loopback, and so the stack's published ports:
# docs.docker.com/desktop/features/networking (not run). Each such product has its own private address for it.
close_ports() {
    for port in $(echo "$CLOSED_PORTS" | tr , ' '); do # `ip` would read "1,2" as 1
        for network; do
            echo "rule add to $network ipproto tcp dport $port prohibit"
        done
    done
}

if [ -z "${CLOSED_PORTS+set}" ]; then
    exec /opt/mole/bin/mole "$@"
fi

if [ "$(id -u)" = 0 ]; then
    if ! ip -4 rule | grep -q prohibit; then
        close_ports 0.0.0.0/8 10.0.0.0/8 100.64.0.0/10 169.254.0.0/16 172.16.0.0/12 192.168.0.0/16 198.18.0.0/15 |
            ip -4 -batch -
        if [ -n "$(ip -6 route show default 2>/dev/null)" ]; then
            close_ports fc00::/7 fe80::/10 | ip -6 -batch -
        fi
    fi
    # Tini reaps Chromium's processes. Docker's own init would stay root.
    HOME=/home/mole exec setpriv --reuid mole --regid mole --clear-groups --inh-caps -all --bounding-set -all \
        tini -s -- "$0" "$@"
fi

# These are the namespaces that Chromium's sandbox needs.
if [ -z "$MOLE_BROWSER_SANDBOX" ] && ! unshare --map-root-user --pid --net --fork true 2>/dev/null; then
    echo "Chromium's sandbox is off, since this host allows no unprivileged user namespaces." >&2
    export MOLE_BROWSER_SANDBOX=false
fi
exec /opt/mole/bin/mole "$@"
