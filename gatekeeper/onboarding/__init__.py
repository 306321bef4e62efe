"""`gatekeeper init`: from no oracle to a first one."""
