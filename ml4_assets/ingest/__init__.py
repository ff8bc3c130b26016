"""Files and data frames in, typed columns out.

From cells to columns, for training and scoring alike:
    frames       a user's frame or record as raw columns, matched by `names`
    values       raw columns as the typed arrays of `columns`, parsing each `distinct` cell once
    cells        how one cell is parsed
    casing       which levels are one word in different cases

From files to a frame, in the order of the work. `reader` is the way in:
    files        which files a source names, and their formats
    formats/     each file as `blocks` of Arrow cells
    stacking     several files as one table
    kinds        each column's type: by `arrow_casts` if it is tidy, else by its `spelling`
    typed_table  the result, with the line that each row came from, and then `to_pandas`

`export` writes a table for a spreadsheet.
"""
