"""What all of Mole's HTTP servers share: access control, health checks and `/metrics`."""
