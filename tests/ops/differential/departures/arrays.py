"""Departures of the arrays ops."""

DEPARTURES = []
