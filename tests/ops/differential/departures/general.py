"""Departures that hold for every op."""

from tests.ops.differential.outcomes import Raised


def raises(outcome, *names):
    return isinstance(outcome, Raised) and any(name in outcome[:-1] for name in names)


def refused_sooner(difference):
    """An impossible op may be a `ValueError` while tracing, where TensorFlow fails on running."""
    return (
        difference.mode != "eager"
        and raises(difference.expected, "OpError")
        and raises(difference.actual, "ValueError")
    )


def without_a_kernel(difference):
    """A dtype that TensorFlow declares for an op, but has no CPU kernel for, either works or is
    refused as an undeclared one is, and not with a `NotFoundError`."""
    expected, actual = difference.expected, difference.actual
    return (
        raises(expected, "NotFoundError", "InvalidArgumentError")
        and expected[-1].startswith(("Could not find device", "No OpKernel"))
        and (not isinstance(actual, Raised) or raises(actual, "InvalidArgumentError", "TypeError"))
    )


DEPARTURES = [refused_sooner, without_a_kernel]
