import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { ResponseError } from "vscode-languageclient/node";
import {
  type Action,
  type ChangeReason,
  HEAD,
  type Method,
  type Picture,
  type Requests,
  type ToHost,
  type ToWebview,
} from "../../shared/protocol";
import { fileName, openDocument, sameUri } from "../documents";
import { messageOf } from "../errors";
import type { Server } from "../server";
import { previewSettings } from "../settings";
import { isAllowed, NEEDS_TRUST } from "./baseline";
import { exportPicture } from "./export";
import { extractPart } from "./extract";
import { page } from "./page";
import type { PinStore } from "./pins";
import { SourceLink } from "./sourceLink";

/** A pause in typing that is worth a new picture. */
const TYPING_PAUSE_MS = 250;

type Handlers = {
  [M in Method]: (
    params: Requests[M]["params"],
    token: vscode.CancellationToken,
  ) => Promise<Requests[M]["result"]>;
};

/** The host's side of one preview: relays its requests, and tells it when to draw again. */
export class Preview implements vscode.Disposable {
  private readonly id = randomUUID();
  private readonly source: SourceLink;
  private readonly pending = new Map<number, vscode.CancellationTokenSource>();
  private readonly subscriptions: vscode.Disposable;
  /** The version of the text that was last sent to be drawn. */
  private drawnVersion?: number;
  private missedChange?: ChangeReason;
  private typingTimer?: NodeJS.Timeout;
  private disposed = false;

  private readonly handlers: Handlers = {
    render: async ({ options }, token) => {
      await this.pins.restore(this.uri);
      this.drawnVersion = openDocument(this.uri)?.version;
      return this.draw({ format: "svg", options, preview: this.id }, token);
    },
    listOptions: (_, token) => this.server.execute("listOptions", {}, token),
    describe: (params, token) =>
      this.execute(this.baseline ? "describeChange" : "describeNode", params, token),
    search: (params, token) => this.execute("searchGraph", params, token),
    readValues: (params, token) => this.execute("readValues", params, token),
    pin: (pins) => this.pins.set(this.uri, pins),
    extract: (part) => extractPart(this.server, this.uri, part),
    export: (params) => exportPicture(this.uri, params.format, () => this.draw(params)),
  };

  constructor(
    readonly panel: vscode.WebviewPanel,
    readonly uri: vscode.Uri,
    private readonly isEditor: boolean,
    extensionUri: vscode.Uri,
    private readonly server: Server,
    private readonly pins: PinStore,
    readonly baseline?: string,
  ) {
    this.source = new SourceLink(uri, panel, (position, typing) =>
      this.post({ type: "cursor", position, typing }),
    );
    this.subscriptions = vscode.Disposable.from(
      this.source,
      panel.webview.onDidReceiveMessage((message: ToHost) => void this.receive(message)),
      panel.onDidChangeViewState(() => {
        if (this.missedChange) this.redraw(this.missedChange);
      }),
      server.onStatus(() => this.sendContext()),
      server.onGraphChanged((change) => {
        if (this.files.some((file) => sameUri(change.uri, file))) this.onGraphChanged(change.reason);
      }),
      pins.onDidChange(() => this.sendContext()),
      vscode.workspace.onDidChangeConfiguration((change) => {
        if (change.affectsConfiguration("graphdot.preview")) this.sendContext();
      }),
    );
    const assets = vscode.Uri.joinPath(extensionUri, "dist");
    panel.webview.options = { enableScripts: true, localResourceRoots: [assets] };
    panel.webview.html = page(panel.webview, assets);
  }

  /** The files that the server watches for it. */
  get files(): vscode.Uri[] {
    return this.baseline && this.baseline !== HEAD ? [this.uri, vscode.Uri.parse(this.baseline)] : [this.uri];
  }

  dispose(): void {
    this.disposed = true;
    clearTimeout(this.typingTimer);
    for (const request of this.pending.values()) request.cancel();
    this.subscriptions.dispose();
  }

  private async receive(message: ToHost): Promise<void> {
    switch (message.type) {
      case "loaded":
        this.sendContext();
        break;
      case "request":
        await this.answer(message.id, message.method, message.params);
        break;
      case "cancel":
        this.pending.get(message.id)?.cancel();
        break;
      case "showSource":
        await this.source.show(message.range, message.takeFocus);
        break;
      case "run":
        await this.run(message.action);
    }
  }

  private async answer(id: number, method: Method, params: unknown): Promise<void> {
    const request = new vscode.CancellationTokenSource();
    this.pending.set(id, request);
    try {
      this.post({
        type: "response",
        id,
        result: await this.handlers[method](params as never, request.token),
      });
    } catch (error) {
      const code = error instanceof ResponseError ? error.code : 0;
      this.post({ type: "response", id, error: { code, message: messageOf(error) } });
    } finally {
      this.pending.delete(id);
    }
  }

  private run(action: Action): Thenable<unknown> {
    return action === "reopen"
      ? vscode.commands.executeCommand("vscode.openWith", this.uri, "default")
      : vscode.commands.executeCommand(`graphdot.${action}`);
  }

  private onGraphChanged(reason: ChangeReason): void {
    clearTimeout(reason === "shapes" ? undefined : this.typingTimer);
    if (reason === "edited") {
      this.typingTimer = setTimeout(() => {
        if (this.followsText()) this.redraw(reason);
      }, TYPING_PAUSE_MS);
    } else if (
      reason !== "shapes" ||
      this.followsText() ||
      this.drawnVersion === openDocument(this.uri)?.version
    ) {
      this.redraw(reason);
    }
  }

  /** An edit that leaves no unsaved text is a revert, or a reload of a file that changed on disk. */
  private followsText(): boolean {
    return !openDocument(this.uri)?.isDirty || previewSettings(this.uri).renderWhileTyping;
  }

  private redraw(reason: ChangeReason): void {
    this.missedChange = this.panel.visible ? undefined : reason;
    if (this.panel.visible) this.post({ type: "changed", reason });
  }

  private sendContext(): void {
    const { uri, isEditor, baseline } = this;
    const { defaults, minimap } = previewSettings(uri);
    const file = { uri: uri.toString(), name: fileName(uri), isEditor, baseline };
    const context = { ...file, defaults, minimap, server: this.server.status, pins: this.pins.get(uri) };
    this.post({ type: "context", context });
  }

  private draw(params: object, token?: vscode.CancellationToken): Promise<Picture> {
    return this.execute(this.baseline ? "renderDiff" : "renderGraph", params, token);
  }

  private execute<Result>(
    command: string,
    params: object,
    token?: vscode.CancellationToken,
  ): Promise<Result> {
    if (!isAllowed(this.baseline)) return Promise.reject(new Error(NEEDS_TRUST));
    return this.server.execute(command, { ...params, uri: this.uri.toString(), old: this.baseline }, token);
  }

  private post(message: ToWebview): void {
    if (!this.disposed) void this.panel.webview.postMessage(message);
  }
}
