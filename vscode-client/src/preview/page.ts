import { randomUUID } from "node:crypto";
import * as vscode from "vscode";

/** The page holds nothing from the model, and may load only the extension's own files. */
export function loadPage(webview: vscode.Webview, assets: vscode.Uri): void {
  const asset = (name: string) => webview.asWebviewUri(vscode.Uri.joinPath(assets, name)).toString();
  const nonce = randomUUID();
  const own = webview.cspSource;
  const policy = `default-src 'none'; script-src 'nonce-${nonce}'; style-src ${own}; font-src ${own}; base-uri 'none'; form-action 'none'`;
  webview.options = { enableScripts: true, localResourceRoots: [assets] };
  webview.html = `<!doctype html>
<html lang="en">
  <head>
    <meta charset="utf-8">
    <meta http-equiv="Content-Security-Policy" content="${policy}">
    <link rel="stylesheet" href="${asset("webview.css")}">
  </head>
  <body data-vscode-context='{"preventDefaultContextMenuItems": true}'>
    <script nonce="${nonce}" src="${asset("webview.js")}"></script>
  </body>
</html>`;
}
