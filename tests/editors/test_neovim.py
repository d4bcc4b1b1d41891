"""A real headless Neovim, set up with the lines of docs/neovim.md. It counts positions in UTF-8."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

from tests.support.edited import classifier, saved
from tests.support.files import ROOT
from tests.support.models import floats, run_onnx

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


def run_session(nvim, session, model):
    """Gives what the session wrote to MODEL.json."""
    setup = "".join(re.findall(r"```lua\n(.*?)```", (ROOT / "docs" / "neovim.md").read_text("utf-8"), re.S))
    script = model.with_name("session.lua")
    script.write_text(f"vim.cmd('filetype on')\n{setup}{session}", encoding="utf-8")
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    environment = {
        **os.environ,
        "PATH": path,
        **dict.fromkeys(("XDG_STATE_HOME", "XDG_CACHE_HOME"), str(model.parent)),
    }
    command = [nvim, "--headless", "--clean", "-n", "-l", script, model]
    subprocess.run(command, env=environment, cwd=model.parent, check=True, timeout=300)
    return json.loads(Path(f"{model}.json").read_text(encoding="utf-8"))


def test_hover_definition_rename_and_render(nvim, tmp_path):
    (model := tmp_path / "mön modèle.onnxtxt").write_text(MODEL, encoding="utf-8")
    seen = run_session(nvim, SESSION, model)
    assert (seen["encoding"], seen["definition"]) == ("utf-8", [3, 3])
    assert "**Relu** `日本`" in seen["hover"] and "float32 2×3" in seen["hover"]
    assert seen["text"] == MODEL.replace("日本", "añejo")
    assert all(
        text in Path(f"{model}.svg").read_text(encoding="utf-8") for text in ("größe😀", "Relu", "2×3")
    )


PYTHON_SESSION = r"""
local function until_(condition) assert(vim.wait(120000, condition, 20), 'timed out') end
local seen = {}
vim.cmd.edit('decoder.py')
seen.clients_before = #vim.lsp.get_clients()
vim.cmd.GraphDotModel(arg[1])
until_(function() return #vim.lsp.inlay_hint.get({ bufnr = 0 }) > 0 end)
seen.hints = {}
for _, found in ipairs(vim.lsp.inlay_hint.get({ bufnr = 0 })) do
  seen.hints[tostring(found.inlay_hint.position.line + 1)] = found.inlay_hint.label
end
vim.api.nvim_win_set_cursor(0, { 44, 12 })
vim.lsp.buf.hover()
until_(function() return vim.b.lsp_floating_preview end)
seen.hover = table.concat(vim.fn.getbufline(vim.fn.winbufnr(vim.b.lsp_floating_preview), 1, '$'), '\n')
seen.diagnostics = #vim.diagnostic.get(0)
vim.fn.writefile({ vim.json.encode(seen) }, arg[1] .. '.json')
"""


def test_shapes_in_the_python_source(nvim, tmp_path):
    for name in ("decoder.py", "decoder.onnx"):
        (tmp_path / name).write_bytes((ROOT / "examples" / name).read_bytes())
    seen = run_session(nvim, PYTHON_SESSION, tmp_path / "decoder.onnx")
    assert (seen["clients_before"], seen["diagnostics"]) == (0, 0)
    assert (seen["hints"]["41"], seen["hints"]["44"]) == ("batch×length×32", "batch×length×100")
    assert "LogSoftmax" in seen["hover"] and "3,200 parameters" in seen["hover"]


EDITING_SESSION = r"""
local function until_(condition) assert(vim.wait(120000, condition, 20), 'timed out') end
local seen = {}
vim.cmd.GraphDotText(arg[1])
vim.fn.search([[input: "\zsx"]])
vim.lsp.buf.rename('image')
until_(function() return vim.bo.modified end)
vim.cmd.write()
seen.modified_after_write = vim.bo.modified

vim.cmd('%s/f: 0.25/f: 0.5/')
vim.uv.fs_utime(arg[1], 1, 1)
seen.refusal = select(2, pcall(vim.cmd.write))
seen.modified_after_refusal = vim.bo.modified
vim.cmd('write!')
vim.fn.writefile({ vim.json.encode(seen) }, arg[1] .. '.json')
"""


def test_a_binary_model_is_edited_and_written(nvim, tmp_path):
    model, expected, x = saved(classifier(), tmp_path / "mön modèle.onnx"), classifier(), floats(1, 3, 4, 4)
    seen = run_session(nvim, EDITING_SESSION, model)
    assert "changed on disk" in seen["refusal"]
    assert (seen["modified_after_write"], seen["modified_after_refusal"]) == (False, True)
    expected.graph.node[1].attribute[0].f = 0.5
    assert (run_onnx(model, {"image": x})[0] == run_onnx(expected, {"x": x})[0]).all()
