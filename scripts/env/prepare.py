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
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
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


def step(stamp: Path, title: str, inputs: list[object], action: Callable[[], None]) -> None:
    """Run `action` unless it last succeeded with the same inputs; a path stands for its content."""
    contents = [(item, item.read_bytes()) if isinstance(item, Path) else item for item in inputs]
    digest = hashlib.sha256(repr([ROOT, *contents]).encode()).hexdigest()
    if stamp.exists() and stamp.read_text() == digest:
        return
    sys.stderr.write(f"{title} ...\n")
    action()
    stamp.write_text(digest)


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
    paths = {
        name: os.pathsep.join(filter(None, [str(prefix), os.environ.get(name)]))
        for name, prefix in prefixes.items()
    }
    # Packages are installed without byte code, so every start would compile them anew.
    return paths | {"PYTHONDONTWRITEBYTECODE": ""}


def create_venv() -> None:
    """An environment with nothing but pip and the `primos` command."""
    run(sys.executable, "-m", "venv", VENV, *(["--system-site-packages"] * SOURCED_ROS))
    primos = VENV / "bin" / "primos"
    primos.write_text(
        (HERE / "executable.in").read_text().replace("@module@", "primos_ros.cli.main")
    )
    primos.chmod(0o755)


def install(name: str) -> None:
    """Install exactly the packages of one lock file."""
    lock = HERE / f"{name}.lock"

    def pip() -> None:
        # Byte code is made on first import, and most modules are never imported.
        options = ["--no-deps", "--no-compile", "--require-hashes"]
        run(PYTHON, "-m", "pip", "install", *options, "-r", lock)
        if name == "ros":  # its message wheels name include folders of the machine that built them
            for export in VENV.glob("share/*/cmake/export_*__rosidl_generator_pyExport.cmake"):
                export.write_text(re.sub(r'"/opt/python/[^"]*"', '""', export.read_text()))

    step(VENV / f"{name}.digest", f"Installing the packages of {lock.name}", [lock], pip)


def generate(package: str) -> None:
    """Generate the interfaces of primos_ros, or of a stand-in, into .build."""
    source = ROOT if package == "primos_ros" else HERE / package
    folder, prefix = BUILD / "build" / package, BUILD / "install" / package
    inputs: list[object] = [
        source / "CMakeLists.txt",
        HERE / "ros.lock",
        HERE / "python_only.cmake",
    ]
    for pattern in ("msg/*.msg", "srv/*.srv", "action/*.action", "launch/*.py", "config/**/*.*"):
        inputs += sorted(source.glob(pattern))
    inputs += [sorted(VENV.glob("lib/*/site-packages/numpy-*")), os.getenv("AMENT_PREFIX_PATH")]

    def cmake() -> None:
        options = {
            "CMAKE_INSTALL_PREFIX": prefix,
            "AMENT_CMAKE_SYMLINK_INSTALL": False,  # it starts a process for each file
            "INTERFACES_ONLY": True,  # the Python code is run from the clone
            "BUILD_TESTING": False,
            "Python3_EXECUTABLE": PYTHON,
            "PYTHON_ONLY": ROS_WHEELS,  # beside a sourced ROS, C++ nodes may use them too
        }
        ninja = ["-GNinja"] if ROS_WHEELS or shutil.which("ninja") else []
        run(
            "cmake", "-S", source, "-B", folder, *ninja, *(f"-D{k}={v}" for k, v in options.items())
        )
        shutil.rmtree(prefix, ignore_errors=True)
        run("cmake", "--build", folder, "--parallel", os.cpu_count() or 1, "--target", "install")

    step(BUILD / f"{package}.digest", f"Generating the interfaces of {package}", inputs, cmake)


def together(action: Callable[[str], None], names: list[str]) -> None:
    """Run an action for each name at the same time."""
    with ThreadPoolExecutor() as pool:
        list(pool.map(action, names))


def prepare(demo_only: bool) -> list[str]:
    """Install and generate what is missing. Returns the packages that .build holds."""
    step(VENV / "venv.digest", "Making the environment", [HERE / "executable.in"], create_venv)
    locks = ["sourced"] if SOURCED_ROS else ["core", *["ros"] * ROS_WHEELS]
    together(install, locks if demo_only or SOURCED_ROS else [*locks, "tools"])
    if not (SOURCED_ROS or ROS_WHEELS):
        return []
    stand_ins = ["control_msgs"] if demo_only else ["control_msgs", "controller_manager_msgs"]
    absent = [name for name in stand_ins if not (SOURCED_ROS and importlib.util.find_spec(name))]
    together(generate, [*absent, "primos_ros"])
    return [*absent, "primos_ros"]


def main() -> None:
    """Prepare everything, one process at a time."""
    if not (3, 10) <= sys.version_info[:2] <= (3, 13):
        sys.exit(f"This needs Python 3.10 to 3.13, not {platform.python_version()}. Set PYTHON.")
    BUILD.mkdir(exist_ok=True)
    with (BUILD / "lock").open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        packages = prepare(demo_only=bool(os.environ.get("PRIMOS_DEMO_ONLY")))
    for name, value in variables().items():
        print(f"export {name}={shlex.quote(value)}")
    for package in packages:
        setup = BUILD / "install" / package / "share" / package / "local_setup.bash"
        print(f"source {shlex.quote(str(setup))}")
    if not packages:
        print(
            "No ROS 2 is sourced, and its wheels are for x86-64 Linux only: no nodes will run.",
            file=sys.stderr,
        )
        print("export PRIMOS_WITHOUT_ROS=1")
    print(f'export PYTHONPATH={shlex.quote(str(ROOT))}"${{PYTHONPATH:+:$PYTHONPATH}}"')


if __name__ == "__main__":
    main()
