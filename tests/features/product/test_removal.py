"""The core works with the product feature taken out."""

import shutil
import sys

import pytest

from harness.installing import copy_of_gatework
from harness.outside import REPOSITORY

PRODUCT = [
    "modules/gatework/features/product",
    "modules/gatework/cli/commands/product.py",
    "modules/gatework/cli/commands/records.py",
    "config/workflows/product.yaml",
    ".claude/skills/product",
]
CORE_TESTS = ["engine/test_cycles.py", "hooks/test_stop.py", "board/test_graph.py"]


@pytest.mark.slow
def test_a_copy_without_the_product_feature_passes_tests_of_the_core(tmp_path):
    copy = copy_of_gatework(tmp_path / "copy")
    for name in ("tests", "docs"):
        shutil.copytree(REPOSITORY / name, copy.root / name, dirs_exist_ok=True)
    for path in (copy.root / name for name in PRODUCT):
        shutil.rmtree(path) if path.is_dir() else path.unlink()
    env = {"PYTHONPATH": str(copy.root / "modules")}
    helped = copy.run("--help", env=env).out
    assert "close-work" in helped and "coverage" not in helped
    tests = [f"tests/{name}" for name in CORE_TESTS]
    ran = copy.execute(sys.executable, "-m", "pytest", "-q", "-m", "not slow", *tests, env=env)
    assert ran.exit_code == 0, ran.text
