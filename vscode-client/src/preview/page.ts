import { randomUUID } from "node:crypto";
import { readFileSync } from "node:fs";
import * as vscode from "vscode";

const FONT = "codicon.ttf";

/** The page holds nothing from the model, and may load only the extension's own files. */
export function loadPage(webview: vscode.Webview, assets: vscode.Uri): void {
  // The script and the styles are part of the page: in a remote window each file would be a round trip.
  const read = (name: string) => readFileSync(vscode.Uri.joinPath(assets, name).fsPath, "utf8");
  const font = webview.asWebviewUri(vscode.Uri.joinPath(assets, FONT)).toString();
  const nonce = randomUUID();
  const own = webview.cspSource;
  const policy = `default-src 'none'; script-src 'nonce-${nonce}'; style-src 'nonce-${nonce}'; font-src ${own}; base-uri 'none'; form-action 'none'`;
  webview.options = { enableScripts: true, localResourceRoots: [assets] };
  webview.html = `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <style nonce="${nonce}">${read("webview.css").replace(`./${FONT}`, () => font)}</style>
  </head>
  <body data-vscode-context='{"preventDefaultContextMenuItems": true}'>
    <script nonce="${nonce}">${read("webview.js")}</script>
  </body>
</html>`;
}
