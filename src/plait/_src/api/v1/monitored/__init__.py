"""Training loops that initialize, recover, save and summarize by themselves."""
