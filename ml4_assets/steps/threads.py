"""How many threads our own loops may use."""


def allowed_threads() -> int:
    """Follow the numerical libraries, which `training.num_cpus` and `OMP_NUM_THREADS` limit."""
    from threadpoolctl import threadpool_info

    return int(min((pool["num_threads"] for pool in threadpool_info()), default=1))
