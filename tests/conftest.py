import os

# Test tables are tiny and test processes run side by side: threads would only contend.
for variable in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
    os.environ.setdefault(variable, "1")
os.environ["DAGSTER_DISABLE_TELEMETRY"] = "1"  # whatever the settings of a test's instance say

from hypothesis import settings  # noqa: E402

settings.register_profile("quick", max_examples=40, deadline=None, derandomize=True, database=None)
settings.load_profile("quick")
