"""The notifier: it matches what is stored against the alerts, and delivers their events."""
