"""The ops, one file per family. `OPS` imports a family when one of its ops is first wanted."""
