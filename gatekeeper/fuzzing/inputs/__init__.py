"""Inputs derived from the scenarios."""
