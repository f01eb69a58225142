"""What the services that keep bots out put into the pages that they serve in place of the real one."""

import re

CHALLENGE = "a bot challenge stands in front of the page"

# Not the scripts that these services also add to ordinary pages.
_MARKERS = re.compile(
    r"_cf_chl_opt|cf-browser-verification|id=.(?:challenge-form|cf-error-details|px-captcha|anubis_challenge)"
    r"|captcha-delivery\.com/(?:captcha|interstitial|[ci]\.js)|Incapsula incident|AwsWafIntegration\."
    r"(?:check|force)"
    r"|sucuri_cloudproxy_js|/\.well-known/(?:sgcaptcha|ddos-guard)|acw_sc__v2|__jsl_clearance"
)
_LONGEST = 100_000


def has_challenge_marker(markup: str) -> bool:
    return bool(_MARKERS.search(markup, 0, _LONGEST))
