"""Brings assets up to date.

`state` tells what is stale and `schedule` turns that into tasks. For each asset of a task,
`producer` computes the contents, and `builder` publishes them if their checks allow.
"""
