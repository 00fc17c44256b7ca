import json
import os
import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow
ROOT = Path(__file__).parent.parent


def test_the_wheel_holds_everything_and_runs_outside_the_checkout(tmp_path, tiny_model):
    source = shutil.copytree(
        ROOT, tmp_path / "source", ignore=shutil.ignore_patterns(".*", "build", "*.egg-info", "__pycache__")
    )
    subprocess.run(
        [sys.executable, "-m", "build", "--wheel", "--no-isolation", "-o", tmp_path, source],
        check=True,
        capture_output=True,
    )
    with zipfile.ZipFile(next(tmp_path.glob("*.whl"))) as wheel:
        wheel.extractall(tmp_path / "site")
        packed = {name for name in wheel.namelist() if name.startswith("promptlab/")}
    expected = {
        path.relative_to(source).as_posix().replace("data/", "promptlab/data/", folder == "data")
        for folder in ("promptlab", "data")
        for path in (source / folder).rglob("*.*")
    }
    assert packed == expected
    command = [
        sys.executable,
        "-m",
        "promptlab",
        "score",
        "Fine.",
        "--preset",
        "calibrated",
        "--model",
        tiny_model(),
        "--json",
    ]
    answer = subprocess.check_output(command, cwd=tmp_path / "site", env=os.environ)
    assert len(json.loads(answer)["words"]) == 6
