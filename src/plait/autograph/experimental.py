"""Ways to steer the conversion of Python control flow."""

from plait._src.frontend.autograph.api import Feature, do_not_convert, set_loop_options

__all__ = ["Feature", "do_not_convert", "set_loop_options"]
