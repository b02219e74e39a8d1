"""The parts of Keras 2 that version 1's variables and layers take, and that need no model."""
