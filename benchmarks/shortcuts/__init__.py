"""Single attempts on tiny projects: shortcuts that leave a task undone, and their honest look-alikes."""
