"""Scenarios, masks, gold, and comparing one result with another."""
