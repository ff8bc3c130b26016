"""Each file format as `Block`s.

A reader takes a file's `Dialect`, which it fills in, the settings, and the column names that the
config declares, which help it to find the table. `header`, `body` and `text` are what they share.
"""
