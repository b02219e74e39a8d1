"""Departures of the elementwise ops."""

DEPARTURES = []
