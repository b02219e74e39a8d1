"""`plait python --profile`: where the time goes, beside what the machine could do."""
