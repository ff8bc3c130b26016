"""Steps that change which rows a model is fitted on."""
