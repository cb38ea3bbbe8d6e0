"""Bring .venv and .build up to date, then print the shell lines that enter them.

Each step remembers a digest of its inputs and runs again only when they change. Progress goes to
standard error. This file may use the standard library only.
"""

import fcntl
import hashlib
import importlib.util
import os
import platform
import re
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
SOURCED_ROS = "ROS_DISTRO" in os.environ and importlib.util.find_spec("rclpy") is not None
ROS_WHEELS = not SOURCED_ROS and (platform.system(), platform.machine()) == ("Linux", "x86_64")
# Builds against different ROS installations must not mix.
SUFFIX = f"-{os.environ['ROS_DISTRO']}" if SOURCED_ROS else ""
VENV = ROOT / f".venv{SUFFIX}"
BUILD = ROOT / f".build{SUFFIX}"
PYTHON = VENV / "bin" / "python"


def step(name: str, title: str, inputs: list[object], action: Callable[[], None]) -> None:
    """Run `action` unless it last succeeded with the same inputs; a path stands for its content."""
    contents = [(item, item.read_bytes()) if isinstance(item, Path) else item for item in inputs]
    digest = hashlib.sha256(repr([ROOT, *contents]).encode()).hexdigest()
    stamp = (VENV if name == "packages" else BUILD) / f"{name}.digest"
    if stamp.exists() and stamp.read_text() == digest:
        return
    print(f"{title} ...", end=" ", file=sys.stderr, flush=True)
    began = time.monotonic()
    action()
    stamp.write_text(digest)
    print(f"{time.monotonic() - began:.0f} s", file=sys.stderr)


def run(*command: object) -> None:
    """Run a command in the environment, showing its output only if it fails."""
    done = subprocess.run(
        [str(word) for word in command],
        cwd=ROOT,
        env={**os.environ, **variables()},
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
    )
    if done.returncode:
        sys.exit(f"failed:\n{done.stdout}")


def variables() -> dict[str, str]:
    """What the virtual environment and the ROS inside it need, before any workspace."""
    prefixes = {"PATH": VENV / "bin"}
    if ROS_WHEELS:
        prefixes |= {"AMENT_PREFIX_PATH": VENV, "CMAKE_PREFIX_PATH": VENV}
    return {
        name: os.pathsep.join(filter(None, [str(prefix), os.environ.get(name)]))
        for name, prefix in prefixes.items()
    }


def locks() -> list[Path]:
    """The lock files that apply to this computer."""
    names = ["sourced"] if SOURCED_ROS else ["core", "ros"] if ROS_WHEELS else ["core"]
    return [HERE / f"{name}.lock" for name in names]


def install_packages() -> None:
    """Install exactly the locked packages."""
    if not PYTHON.exists():
        run(sys.executable, "-m", "venv", VENV, *(["--system-site-packages"] * SOURCED_ROS))
    for lock in locks():
        run(PYTHON, "-m", "pip", "install", "--no-deps", "--require-hashes", "-r", lock)
    # The message wheels name include folders of the machine that built them.
    for export in VENV.glob("share/*/cmake/export_*__rosidl_generator_pyExport.cmake"):
        export.write_text(re.sub(r'"/opt/python/[^"]*"', '""', export.read_text()))
    primos = VENV / "bin" / "primos"
    template = (HERE / "executable.in").read_text()
    primos.write_text(template.replace("@module@", "primos_ros.cli.main"))
    primos.chmod(0o755)


def build(package: str, source: Path) -> None:
    """Generate a package's interfaces into .build."""
    colcon = [PYTHON, "-m", "colcon", "--log-base", BUILD / "log", "build", "--symlink-install"]
    folders = ["--build-base", BUILD / "build", "--install-base", BUILD / "install"]
    options = ["-DBUILD_TESTING=OFF", f"-DPython3_EXECUTABLE={PYTHON}", "--no-warn-unused-cli"]
    options.append(f"-DPYTHON_ONLY={ROS_WHEELS}")  # beside a sourced ROS, C++ nodes may use them
    ninja = ["-GNinja"] if ROS_WHEELS or shutil.which("ninja") else []
    only = ["--paths", source, "--packages-select", package]
    only += ["--event-handlers", "console_cohesion+"]  # or a compiler's errors stay in the log
    run(*colcon, *folders, *only, "--cmake-args", *options, *ninja)


def build_interfaces() -> None:
    """Build primos_ros, and the stand-in for control_msgs where the real one is absent."""
    numpy = sorted(path.name for path in VENV.glob("lib/*/site-packages/numpy-*"))
    toolchain = [
        HERE / "ros.lock",
        HERE / "python_only.cmake",
        numpy,
        os.getenv("AMENT_PREFIX_PATH"),
    ]
    for package in ("control_msgs", "controller_manager_msgs"):
        if not (SOURCED_ROS and importlib.util.find_spec(package)):
            sources: list[object] = [*sorted((HERE / package).rglob("*.*")), *toolchain]
            title = f"Generating the stand-in for {package}"
            step(package, title, sources, partial(build, package, HERE / package))
    sources = [ROOT / "CMakeLists.txt", *toolchain]
    for kind in ("msg", "srv", "action"):
        sources += sorted(ROOT.glob(f"{kind}/*.{kind}"))
    # Installed files are links, so only a new or removed one needs a build.
    sources.append(sorted(ROOT.glob("launch/*.py")) + sorted(ROOT.glob("config/**/*.*")))
    step("primos_ros", "Generating the interfaces", sources, partial(build, "primos_ros", ROOT))


def main() -> None:
    """Prepare everything, one process at a time."""
    if not (3, 10) <= sys.version_info[:2] <= (3, 13):
        sys.exit(f"This needs Python 3.10 to 3.13, not {platform.python_version()}. Set PYTHON.")
    BUILD.mkdir(exist_ok=True)
    with (BUILD / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        step("packages", "Installing the locked packages", [*locks()], install_packages)
        if SOURCED_ROS or ROS_WHEELS:
            build_interfaces()
    for name, value in variables().items():
        print(f"export {name}={shlex.quote(value)}")
    if SOURCED_ROS or ROS_WHEELS:
        print(f"source {shlex.quote(str(BUILD / 'install' / 'local_setup.bash'))}")
    else:
        print(
            "No ROS 2 is sourced, and its wheels are for x86-64 Linux only: no nodes will run.",
            file=sys.stderr,
        )
        print("export PRIMOS_WITHOUT_ROS=1")
    print(f'export PYTHONPATH={shlex.quote(str(ROOT))}"${{PYTHONPATH:+:$PYTHONPATH}}"')


if __name__ == "__main__":
    main()
