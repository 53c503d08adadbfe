"""Starts agent CLIs and reads what they did."""
