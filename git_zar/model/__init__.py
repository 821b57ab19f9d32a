"""Records, their rules and what follows from them. No I/O and no clock."""
