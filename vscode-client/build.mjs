import { build } from "esbuild";

const common = { bundle: true, minify: true, outdir: "dist", logLevel: "warning" };

await Promise.all([
  build({
    ...common,
    entryPoints: ["src/extension.ts"],
    platform: "node",
    target: "node20",
    external: ["vscode"],
  }),
  build({
    ...common,
    entryPoints: { webview: "webview/main.ts" },
    target: "es2022",
    loader: { ".ttf": "file" },
    assetNames: "[name]",
  }),
]);
