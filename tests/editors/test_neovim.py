"""A real headless Neovim, set up with the lines of docs/neovim.md. It counts positions in UTF-8."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from tests.support.files import ROOT

MODEL = """<ir_version: 9, opset_import: ["" : 18]>
g (float[2,3] "größe😀") => (y) {
  "日本" = Relu ("größe😀")
  y = Add ("größe😀", "日本")
}
"""

SESSION = r"""
local function until_(condition) assert(vim.wait(120000, condition, 20), 'timed out') end
local function go(line, text)
  vim.api.nvim_win_set_cursor(0, { line, vim.fn.getline(line):find(text, 1, true) - 1 })
end
local seen = {}
vim.cmd.edit(arg[1])
until_(function() local c = vim.lsp.get_clients({ bufnr = 0 })[1]; return c and c.initialized end)
seen.encoding = vim.lsp.get_clients()[1].offset_encoding

go(4, '日本')
vim.lsp.buf.hover()
until_(function() return vim.b.lsp_floating_preview end)
seen.hover = table.concat(vim.fn.getbufline(vim.fn.winbufnr(vim.b.lsp_floating_preview), 1, '$'), '\n')

vim.lsp.buf.definition()
until_(function() return vim.fn.line('.') ~= 4 end)
seen.definition = vim.api.nvim_win_get_cursor(0)

vim.lsp.buf.rename('añejo')
until_(function() return vim.bo.modified end)
seen.text = table.concat(vim.fn.getline(1, '$'), '\n') .. '\n'

vim.cmd.GraphDot()
until_(function() return vim.uv.fs_stat(arg[1] .. '.svg') end)
vim.fn.writefile({ vim.json.encode(seen) }, arg[1] .. '.json')
"""


def test_hover_definition_rename_and_render(nvim, tmp_path):
    setup = re.search(r"```lua\n(.*?)```", (ROOT / "docs" / "neovim.md").read_text(encoding="utf-8"), re.S)[1]
    (script := tmp_path / "session.lua").write_text(
        f"vim.cmd('filetype on')\n{setup}{SESSION}", encoding="utf-8"
    )
    (model := tmp_path / "mön modèle.onnxtxt").write_text(MODEL, encoding="utf-8")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {**os.environ, "PATH": path, "XDG_STATE_HOME": str(tmp_path)}
    subprocess.run(
        [nvim, "--headless", "--clean", "-n", "-l", script, model], env=environment, check=True, timeout=300
    )

    seen = json.loads(Path(f"{model}.json").read_text(encoding="utf-8"))
    assert (seen["encoding"], seen["definition"]) == ("utf-8", [3, 3])
    assert "**Relu** `日本`" in seen["hover"] and "float32 2×3" in seen["hover"]
    assert seen["text"] == MODEL.replace("日本", "añejo")
    assert all(
        text in Path(f"{model}.svg").read_text(encoding="utf-8") for text in ("größe😀", "Relu", "2×3")
    )
