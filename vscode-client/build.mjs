import { copyFile, readdir, readFile, writeFile } from "node:fs/promises";
import { build } from "esbuild";

const isForDebugging = process.argv.includes("--debug");
const common = {
  bundle: true,
  minify: !isForDebugging,
  // Inline, so that no map is left in dist/ for a later package to take along.
  sourcemap: isForDebugging && "inline",
  metafile: true,
  outdir: "dist",
  logLevel: "warning",
};

const bundles = await Promise.all([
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

// The licences of the bundled packages ask to be passed on with them.
const inputs = bundles.flatMap(({ metafile }) => Object.keys(metafile.inputs));
const packages = new Set(inputs.flatMap((file) => /^.*node_modules\/(?:@[^/]+\/)?[^/]+/.exec(file) ?? []));
const notices = await Promise.all([...packages].sort().map(notice));
await writeFile("dist/THIRD_PARTY_NOTICES.txt", notices.join("\n\n"));
await copyFile("../LICENSE", "dist/LICENSE.txt");
await writeFile("dist/README.md", page(await readFile("README.md", "utf8"), process.env.GRAPHDOT_BASE_URL));

/** Where the checkout's files are on the web, a screenshot takes the place of the page's sketch. */
function page(readme, baseUrl) {
  if (!baseUrl) return readme;
  const image = new URL(`${baseUrl.replace(/\/$/, "")}/docs/images/editor.png`);
  return readme.replace(/```text\n.*?```/s, () => `![A graph as text, beside its preview](${image})`);
}

async function notice(folder) {
  const { name, version, license } = JSON.parse(await readFile(`${folder}/package.json`, "utf8"));
  const files = (await readdir(folder)).filter((file) => /^licen[cs]e/i.test(file));
  const texts = await Promise.all(files.map((file) => readFile(`${folder}/${file}`, "utf8")));
  return [`==== ${name} ${version} (${license})`, ...texts].join("\n\n");
}
