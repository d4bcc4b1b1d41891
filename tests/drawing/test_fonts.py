"""Pictures have their text on a machine without fonts."""

import os
import subprocess
import sys

from tests.support.samples import placeholder


def test_a_png_has_its_text_without_any_font_installed(tmp_path):
    (tmp_path / "fonts.conf").write_text("<fontconfig></fontconfig>")
    environment = os.environ | {"FONTCONFIG_FILE": str(tmp_path / "fonts.conf")}

    def drawn(name, format):
        (tmp_path / "m.pbtxt").write_text(placeholder(name, 1))
        command = [sys.executable, "-m", "graphdot", "render", "m.pbtxt", "--shapes=off", "--format", format]
        return subprocess.run(command, cwd=tmp_path, env=environment, capture_output=True, check=True).stdout

    assert b"LiberationSans" in drawn("image", "pdf")
    # A missing glyph is a box of one size for every letter.
    assert drawn("i" * 20, "png")[16:20] < drawn("m" * 20, "png")[16:20]
