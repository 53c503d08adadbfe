"""What Mulligan remembers: runs, their events, and known failures."""
