import os

import pytest

from primos_ros.errors import AlreadyExists, InvalidInput
from primos_ros.files import atomic_write, guard_output, signature


def test_a_command_replaces_only_its_own_files_unless_told(tmp_path):
    path = tmp_path / "summary.md"
    guard_output(path, "compare")
    for own in ("", f"<!-- {signature('compare')} -->\n# Results"):
        path.write_text(own)
        guard_output(path, "compare")
    for other in ("My notes on primos compare.", signature("report")):
        path.write_text(other)
        with pytest.raises(
            AlreadyExists, match=r"no file that `primos compare` wrote.*--overwrite"
        ):
            guard_output(path, "compare")
        guard_output(path, "compare", overwrite=True)
        guard_output(path, "compare", is_own=lambda _: True)


def test_an_input_is_never_replaced_even_under_another_name(tmp_path):
    (tmp_path / "model.npz").write_text("x")
    (tmp_path / "link").symlink_to("model.npz")
    with pytest.raises(InvalidInput, match="model itself"):
        guard_output(
            tmp_path / "link", "report", overwrite=True, inputs={tmp_path / "model.npz": "model"}
        )


@pytest.mark.parametrize(("name", "cause"), [(".", "a folder"), ("pipe", "a device or a pipe")])
def test_only_files_are_written(tmp_path, monkeypatch, name, cause):
    monkeypatch.chdir(tmp_path)
    os.mkfifo("pipe")
    with pytest.raises(InvalidInput, match=cause):
        guard_output(name, "report", overwrite=True)
    with pytest.raises(InvalidInput, match=cause), atomic_write(name, overwrite=True):
        pass
