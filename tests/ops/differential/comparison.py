"""Finds where plait's outcomes for a case differ from TensorFlow's."""

import dataclasses

import numpy as np

import plait
from tests.ops.differential.departures import DEPARTURES
from tests.ops.differential.outcomes import MODES, Raised, outcome
from tests.ops.differential.variations import Case
from tests.ops.running import assert_close

HALF_PRECISION = {"float16": 1e-2, "bfloat16": 8e-2}
"""TensorFlow rounds after each step of a formula or a sum in these, and plait at its end."""


@dataclasses.dataclass
class Difference:
    case: Case
    mode: str
    of_gradients: bool
    expected: list | Raised
    actual: list | Raised

    @property
    def kind(self):
        sides = [x[0] if isinstance(x, Raised) else "values" for x in (self.expected, self.actual)]
        return f"{self.mode}{' gradients' * self.of_gradients}: {sides[0]} against {sides[1]}"

    @property
    def departure(self):
        """The listed departure that explains it, if any."""
        return next((departure for departure in DEPARTURES if departure(self)), None)

    def __str__(self):
        def shown(result):
            if isinstance(result, Raised):
                return f"{result[0]}: {result[-1]}"
            return [x if x is None else f"{x.dtype}{x.shape}{x.ravel()[:12]}" for x in result]

        return (
            f"{self.kind}\n  {self.case}\n"
            f"  TensorFlow {shown(self.expected)}\n  plait      {shown(self.actual)}"
        )


def differences(case, answers):
    """Stops at the first that is not a listed departure."""
    answers = {key: Raised(x) if isinstance(x, tuple) else x for key, x in answers.items()}
    for of_gradients, key in ((False, "eager"), (True, "gradients")):
        if key not in answers or (of_gradients and answers[key] == []):
            continue
        # A graph optimizer may remove an op that fails eagerly. plait has one behaviour.
        expected = {
            mode: answers[mode] if isinstance(answers.get(mode), Raised) else answers[key]
            for mode in MODES
        }
        for mode in MODES:
            actual = outcome(plait, case, mode, of_gradients)
            if _agree(case, expected[mode], actual):
                continue
            difference = Difference(case, mode, of_gradients, expected[mode], actual)
            yield difference
            if difference.departure is None or (mode == "eager" and isinstance(actual, Raised)):
                return
            if mode == "eager":
                # What plait gives instead, it must give in every mode.
                expected = dict.fromkeys(MODES, actual)


def _agree(case, expected, actual):
    if isinstance(expected, Raised) or isinstance(actual, Raised):
        return type(expected) is type(actual) and expected[0] in actual[:-1]
    if [x is None for x in expected] != [x is None for x in actual]:
        return False
    for wanted, got in zip(expected, actual, strict=True):
        if wanted is None:
            continue
        wanted = wanted.astype(object) if wanted.dtype.kind == "S" else wanted
        if not case.is_pure:
            # The numbers of a stateful op depend on the draws before it.
            wanted, got = np.zeros_like(wanted), np.zeros_like(got)
        try:
            assert_close([got], [wanted], HALF_PRECISION.get(got.dtype.name, case.tolerance))
        except AssertionError:
            return False
    return True
