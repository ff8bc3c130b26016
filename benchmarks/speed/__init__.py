"""Every speed target, each against its peer in the same run. A module for each section."""
