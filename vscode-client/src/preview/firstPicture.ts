import { isDeepStrictEqual } from "node:util";
import * as vscode from "vscode";
import { LSPErrorCodes, ResponseError } from "vscode-languageclient/node";
import type { Options, Picture } from "../../shared/protocol";

/** As a webview's `data-vscode-theme-kind` names them. */
const THEMES = {
  [vscode.ColorThemeKind.Light]: "light",
  [vscode.ColorThemeKind.Dark]: "dark",
  [vscode.ColorThemeKind.HighContrast]: "high-contrast",
  [vscode.ColorThemeKind.HighContrastLight]: "high-contrast-light",
};

/** The picture that a new preview will ask for, drawn while its page is still loading. */
export class FirstPicture implements vscode.Disposable {
  private readonly options: unknown;
  private readonly drawing = new vscode.CancellationTokenSource();
  private picture?: Promise<Picture>;

  constructor(
    defaults: Options,
    draw: (options: Options, token: vscode.CancellationToken) => Promise<Picture>,
  ) {
    const theme = THEMES[vscode.window.activeColorTheme.kind];
    const options = { ...defaults, open: [], closed: [], reveal: [], theme };
    // The page's own come as JSON, and so without what is undefined.
    this.options = JSON.parse(JSON.stringify(options));
    this.picture = draw(options, this.drawing.token);
    // What is wrong with the file is the page's to show. A server that was missing may be there by then.
    this.picture.catch((error: unknown) => {
      if (!(error instanceof ResponseError && error.code === LSPErrorCodes.RequestFailed)) this.dispose();
    });
  }

  /** Once, and only if it is what the page wants: a restored preview has a view of its own. */
  take(options: Options, token: vscode.CancellationToken): Promise<Picture> | undefined {
    if (!isDeepStrictEqual(options, this.options)) this.dispose();
    const picture = this.picture;
    this.picture = undefined;
    if (picture) token.onCancellationRequested(() => this.drawing.cancel());
    return picture;
  }

  dispose(): void {
    if (this.picture) this.drawing.cancel();
    this.picture = undefined;
  }
}
