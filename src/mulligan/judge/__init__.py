"""What a change and its results mean. Values go in and rulings come out: nothing here runs, reads or writes anything.

table.py        the rulings, a row each
by_reading.py   rules on the detector's findings, before anything has run
by_running.py   rules on each test, once the results are in
reports.py      whether a check's report can be believed
progress.py     what an attempt gained, and what it proved
own_tests.py    which failing tests are the task

`run`, the library, the hooks and `check --verify` gather the evidence, and turn the rulings into their own output.
"""
