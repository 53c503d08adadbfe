"""Snapshots of a project and verified restores. Import the module you need: this one stays empty, and so cheap."""
