"""Files, databases and frames in.

From a location to a frame, in the order of the work. `reader` is the way in:
    opening      the `source` that a location names: `files`, `databases/` or `frames`
    formats/     each file as `blocks` of Arrow cells; `arrow_types` for cells that come typed
    stacking     several files as one table
    kinds        each column's type: by `arrow_casts` if it is tidy, else by its `spelling`
    typed_table  the result, with the line that each row came from
"""
