"""`ml4`, noting in its home how many rows it reads from the source and how many it cleans."""

import os
from collections.abc import Callable
from importlib import import_module
from pathlib import Path

LOG = "counts.log"
WATCHED = {
    "reads": (
        "ml4_assets.operations.source.copies",
        "read_source",
        lambda found: found.rows,
    ),
    "cleans": ("ml4_assets.pipeline.cleaning", "clean_frame", lambda found: found),
}


def watch(verb: str, where: str, name: str, rows_of: Callable) -> None:
    module = import_module(where)
    function = getattr(module, name)

    def counting(*arguments: object, **options: object) -> object:
        found = function(*arguments, **options)
        with Path(os.environ["ML4_HOME"], LOG).open("a") as log:
            log.write(f"{verb} {len(rows_of(found))}\n")
        return found

    setattr(module, name, counting)


# A backfill's workers import this module afresh, under the second name, so they count too.
if __name__ in ("__main__", "__mp_main__"):
    for verb, place in WATCHED.items():
        watch(verb, *place)

if __name__ == "__main__":
    from ml4_assets.cli import main

    main()
