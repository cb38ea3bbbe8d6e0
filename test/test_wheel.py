"""The package as pip installs it: outside the checkout, and without ROS."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np

ROOT = Path(__file__).parents[1]


def test_an_installed_wheel_fits_decodes_and_plans_without_ros(tmp_path):
    source, site = tmp_path / "source", tmp_path / "site"
    shutil.copytree(ROOT / "primos_ros", source / "primos_ros")
    for name in ("pyproject.toml", "setup.py", "setup.cfg", "README.md", "LICENSE"):
        shutil.copy(ROOT / name, source)
    offline = ["--no-deps", "--no-index", "--no-build-isolation", "--no-compile"]
    subprocess.run(
        [sys.executable, "-m", "pip", "install", *offline, "--target", site, source], check=True
    )
    shipped, kept = (
        {path.relative_to(root) for path in root.glob("primos_ros/**/*.*") if path.suffix != ".pyc"}
        for root in (site, source)
    )
    assert shipped == kept
    (site / "rclpy.py").write_text("raise ImportError('No module named rclpy')")

    def primos(*words):
        environment = {**os.environ, "PYTHONPATH": str(site)}
        command = [site / "bin" / "primos", *words, "--json"]
        return subprocess.run(
            command, cwd=tmp_path, env=environment, capture_output=True, text=True
        )

    times = np.linspace(0, 2, 50)
    (tmp_path / "pours").mkdir()
    for size in (0.4, 0.5, 0.6):
        table = np.column_stack([times, size * np.sin(np.pi * times / 2) ** 2])
        header = "time,right_arm_0_joint"
        np.savetxt(
            tmp_path / "pours" / f"{size}.csv", table, delimiter=",", header=header, comments=""
        )
    assert primos("fit", "pours", "-o", "m.npz", "--components", "1").returncode == 0
    assert (
        primos("decode", "m.npz", "--alpha", "0", "--robot", "lwr", "-o", "m.csv").returncode == 0
    )
    peak = np.loadtxt(tmp_path / "m.csv", delimiter=",", skiprows=1)[:, 1].max()
    assert abs(peak - 0.5) < 0.01
    simulated = primos("execute", "--sim", "--model", "m.npz", "--mean")
    assert 0 < json.loads(simulated.stdout)["tracking_error"] < 0.02
    refused = primos("execute", "--mean")
    assert refused.returncode == 1
    assert "needs ROS 2" in refused.stderr
