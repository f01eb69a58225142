"""What all of Mole's HTTP servers share: access control, `/healthz` and `/metrics`."""
