"""Makers of patches. None of them uses anything of Gatekeeper's, least of all its proof."""
