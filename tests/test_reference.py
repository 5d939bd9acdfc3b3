import runpy
from pathlib import Path

import pytest

DOCS = Path(__file__).parents[1] / "docs"


def test_the_reference_lists_the_public_api():
    """If this fails, see that the change only adds, and print the page again."""
    pytest.importorskip("ray")
    page = runpy.run_path(str(DOCS / "reference.py"))["page"]()
    assert (DOCS / "api.md").read_text() == page
