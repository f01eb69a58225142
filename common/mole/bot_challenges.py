"""What the services that keep bots out put into the pages that they serve in place of the real one."""

CHALLENGE = "a bot challenge stands in front of the page"

# Not the scripts that these services also add to ordinary pages.
_MARKERS = (
    "_cf_chl_opt",
    "cf-browser-verification",
    "cf-error-details",
    'id="px-captcha"',
    "anubis_challenge",
    "captcha-delivery.com/c",
    "captcha-delivery.com/i",
    "Incapsula incident",
    "AwsWafIntegration.checkForce",
    "sucuri_cloudproxy_js",
    "/.well-known/sgcaptcha",
    "/.well-known/ddos-guard",
    "acw_sc__v2",
    "__jsl_clearance",
)


def has_challenge_marker(markup: str) -> bool:
    return any(map(markup.__contains__, _MARKERS))
