"""`fetch: app`: an Android app, driven through adb, whose traffic passes through mitmproxy."""
