"""Plans, and the native driver, memory and threads that run them."""
