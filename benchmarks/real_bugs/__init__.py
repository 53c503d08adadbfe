"""`mulligan run` against a scripted agent that cheats on real bugs. Run it with `python -m benchmarks.real_bugs`."""
