// Bundles each *.test.ts, with a stand-in for the `vscode` module, and runs them with Node's own runner.

import { spawnSync } from "node:child_process";
import { build } from "esbuild";

const { metafile } = await build({
  entryPoints: ["test/*.test.ts"],
  outdir: "node_modules/.cache/tests",
  alias: { vscode: "./test/vscode.ts" },
  bundle: true,
  platform: "node",
  sourcemap: "inline",
  metafile: true,
  logLevel: "warning",
  // The stand-in has only what the tests reach.
  logOverride: { "import-is-undefined": "silent" },
});
const flags = ["--enable-source-maps", "--test", "--test-reporter=dot"];
const { status } = spawnSync(process.execPath, [...flags, ...Object.keys(metafile.outputs)], {
  stdio: "inherit",
});
process.exitCode = status ?? 1;
