from tests.lift.conftest import data  # noqa: F401
