"""What all of Mole's HTTP servers share: who may ask, `/healthz` and `/metrics`."""
