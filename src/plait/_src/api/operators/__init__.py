"""Matrices as objects, which use their structure to multiply and solve."""
