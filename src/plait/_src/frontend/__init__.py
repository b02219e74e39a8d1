"""The stateful objects that users hold: variables, functions, sessions and tapes."""
