"""The authorities whose certificates Mole trusts."""

import ssl

import certifi


def ca_file() -> str:
    return ssl.get_default_verify_paths().cafile or certifi.where()
