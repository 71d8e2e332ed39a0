"""Arrays and files to Spins, and back."""
