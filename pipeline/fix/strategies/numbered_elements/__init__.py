"""Moves the numbers that a fix has written beside a list into the list, so that there is one."""
