"""`plait check`. `command` reads the script's names, and `script` runs it in another process."""
