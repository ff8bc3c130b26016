"""A model outside its home: behind HTTP, or exported as a folder.

`server` starts workers. Each runs the `app` on what a `supply` loads: a file, or a home's
`champion`. Only `champion` and its `journal` need more than scoring's libraries and the server's.
"""
