"""Learners, bound to devices. Imported only where one is configured."""
