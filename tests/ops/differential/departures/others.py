"""Departures of the others ops."""

DEPARTURES = []
