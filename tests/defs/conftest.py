from tests.cli.conftest import empty, home, monthly, no_real_alerts, webhook  # noqa: F401
