"""A batch on many machines. Temporal orders the steps; the work and its record travel through the git remote."""
