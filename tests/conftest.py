from pathlib import Path

import pytest


@pytest.fixture(scope="session")
def shared_data():
    """The public data that the quality floors are measured on; those tests are skipped without it."""
    folder = Path(__file__).parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("no measuring data beside the checkout")
    return folder
