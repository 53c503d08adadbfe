"""The front end that wraps an agent: starting a run, and what a person does with one afterwards."""
