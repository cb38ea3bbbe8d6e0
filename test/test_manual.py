"""The manual's commands, snippets and links stay true."""

import ast
import os
import re
import shlex
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path
from typing import NamedTuple

import pytest

from primos_ros.cli.main import parser_for

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
BLOCK = re.compile(r"^ *(<!-- needs: .+? -->\n)? *```(\w*)\n(.*?)^ *```", re.MULTILINE | re.DOTALL)
each_page = pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)


class Block(NamedTuple):
    runs: bool
    language: str
    text: str


def blocks_of(page):
    return [
        Block(not needs and language in ("bash", "python"), language, textwrap.dedent(text))
        for needs, language, text in BLOCK.findall(page.read_text(encoding="utf-8"))
    ]


@pytest.fixture(scope="module")
def newcomers_folder(tmp_path_factory):
    """What the tutorial's first commands leave behind."""
    folder = tmp_path_factory.mktemp("manual")
    for words in ("teach --sim -o pours", "fit pours --components 3 -o pour.npz"):
        subprocess.run(["primos", *words.split()], cwd=folder, check=True)
    return folder


@pytest.mark.parametrize(
    "page",
    [page for page in PAGES if any(block.runs for block in blocks_of(page))],
    ids=lambda page: page.name,
)
def test_a_pages_blocks_run_in_order(page, newcomers_folder, tmp_path):
    blocks = [block for block in blocks_of(page) if block.runs]
    if not any("primos teach" in block.text for block in blocks):
        shutil.copytree(newcomers_folder, tmp_path, dirs_exist_ok=True)
    (tmp_path / "examples").symlink_to(ROOT / "examples")
    snippets = ""
    for block in blocks:
        command = ["bash", "-euo", "pipefail", "-c", block.text]
        if block.language == "python":
            if not re.match("(from|import) ", block.text):  # it goes on from the last snippet
                block = block._replace(text=snippets + block.text)
            snippets = block.text
            (tmp_path / "snippet.py").write_text(block.text, encoding="utf-8")
            command = [sys.executable, "snippet.py"]
        done = subprocess.run(
            command, cwd=tmp_path, stdin=subprocess.DEVNULL, capture_output=True, text=True
        )
        assert done.returncode == 0, f"{block.text}\n{done.stderr}"


@each_page
def test_what_cannot_run_here_still_names_real_options_and_imports(page):
    for block in blocks_of(page):
        if block.language == "python" and not os.environ.get("PRIMOS_WITHOUT_ROS"):
            for node in ast.walk(ast.parse(block.text)):
                if isinstance(node, ast.ImportFrom) and node.module.startswith("primos_ros"):
                    exec(ast.unparse(node))
        for line in block.text.replace("\\\n", " ").splitlines():
            if block.language in ("bash", "console") and line.startswith("primos "):
                words = shlex.split(re.split(r" (?:&&|\||>) ", line)[0], comments=True)[1:]
                parser_for(words[0]).parse_args(words)


@each_page
def test_every_link_leads_somewhere(page):
    text = BLOCK.sub("", page.read_text(encoding="utf-8"))
    for link in re.findall(r"\]\((?!https?:)([^)\s]+)\)", text):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        assert target.exists(), link
        if anchor:
            titles = re.findall("^#+ (.+)", target.read_text(encoding="utf-8"), re.MULTILINE)
            anchors = [re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles]
            assert anchor in anchors, link
