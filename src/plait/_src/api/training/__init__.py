"""Version 2's optimizers, schedules and initializers, which follow Keras 3, and their company."""
