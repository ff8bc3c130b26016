"""`python -m ml4_assets`, for where the `ml4` command is not installed."""

from ml4_assets.cli import main

if __name__ == "__main__":
    main(prog_name="ml4")
