import re
from pathlib import Path

import pytest
from matplotlib.image import imread

from gpuentropy.cli import main

pytestmark = pytest.mark.slow


@pytest.fixture(autouse=True)
def empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def test_the_demo_warns_early_and_keeps_an_earlier_picture(capsys):
    Path("stall-warning.png").write_text("mine")
    assert main(["demo"]) == 0
    printed = capsys.readouterr().out
    assert 200 < int(re.search(r"(\d+) revolutions before stall", printed)[1]) < 900
    assert "stall-warning-2.png" in printed
    assert imread("stall-warning-2.png").shape[:2] == (720, 1200)
    assert Path("stall-warning.png").read_text() == "mine"


def test_a_named_file_is_replaced_only_on_request(capsys):
    Path("mine.SVG").write_text("mine")
    assert main(["demo", "-o", "mine.SVG"]) == 1
    assert "--overwrite" in capsys.readouterr().err
    assert Path("mine.SVG").read_text() == "mine"
    assert main(["demo", "-o", "mine.SVG", "--overwrite", "--seed", "3"]) == 0
    assert b"<svg" in Path("mine.SVG").read_bytes()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["-o", "table.csv"], ".png, .svg or .pdf"),
        (["-o", "absent/picture.png"], "absent does not exist"),
        (["--seed=-1"], "--seed must be at least 0"),
    ],
)
def test_a_mistake_is_refused_before_the_work(capsys, options, message):
    assert main(["demo", *options]) == 1
    (complaint,) = capsys.readouterr().err.splitlines()
    assert message in complaint
    assert not list(Path().iterdir())
