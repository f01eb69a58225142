"""What any long-running process needs: threads, logs, metrics, memory, and waiting out an outage."""
