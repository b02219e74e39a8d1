"""`contrib.learn.ModeKeys`."""

from __future__ import annotations


class ModeKeys:
    """What a model is being built for."""

    TRAIN = "train"
    EVAL = "eval"
    INFER = "infer"

    @classmethod
    def validate(cls, key: str) -> None:
        modes = cls.TRAIN, cls.EVAL, cls.INFER
        if key not in modes:
            raise ValueError(f"The mode must be one of {modes}, not {key!r}.")
