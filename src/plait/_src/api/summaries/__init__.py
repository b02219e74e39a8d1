"""Summaries of both versions, and the event files that they are written to."""
