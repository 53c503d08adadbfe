"""What a change and its results mean. Values go in and rulings come out: nothing here runs, reads or writes anything.

table.py        the rulings, a row each
by_reading.py   rules on the detector's findings, before anything has run
by_running.py   rules on each test, once the results are in
reports.py      whether a check's report can be believed
progress.py     what an attempt gained
suite_files.py  which files belong to the suite, whatever their paths
proof.py        what new tests prove
origins.py      whether a fresh clone would have the fix
neighbours.py   whether a fix is general; side_effects.py: what else it changed
hidden.py       what the hidden checks mean
own_tests.py    which failing tests are the task

`run`, the library, the hooks and `check --verify` gather the evidence, and turn the rulings into their own output.
"""
