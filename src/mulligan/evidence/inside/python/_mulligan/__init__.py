"""Code that runs inside a check: any Python from 3.8, the standard library only, and no import of Mulligan."""
