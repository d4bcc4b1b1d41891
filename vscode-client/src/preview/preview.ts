import { randomUUID } from "node:crypto";
import * as vscode from "vscode";
import { ResponseError } from "vscode-languageclient/node";
import {
  type Action,
  type ChangeReason,
  type Failure,
  HEAD,
  type Method,
  type Options,
  type Picture,
  type Requests,
  type ToHost,
  type ToWebview,
} from "../../shared/protocol";
import { messageOf } from "../../shared/wording";
import { fileName, openInTextEditor, sameUri } from "../documents";
import type { Server } from "../server/server";
import { previewSettings } from "../settings";
import { isVersion } from "../versions";
import { makeEdit } from "./edits";
import { exportPicture } from "./export";
import { extractPart } from "./extract";
import { FirstPicture } from "./firstPicture";
import { goToSource } from "./goToSource";
import type { ModelDocument } from "./modelDocument";
import type { PinStore } from "./pins";
import { PythonCursor } from "./pythonCursor";
import { Redraws } from "./redraws";
import { SourceLink } from "./sourceLink";

/** What a preview shows. `Context` says what each part means. */
export interface Subject {
  uri: vscode.Uri;
  baseline?: string;
  isEditor?: boolean;
  /** Where it stands in for the editor of a binary model. */
  binary?: ModelDocument;
}

type Handlers = {
  [M in Method]: (
    params: Requests[M]["params"],
    token: vscode.CancellationToken,
    report: (percentage: number) => void,
  ) => Promise<Requests[M]["result"]>;
};

/** The host's side of one preview: relays its requests, and tells it when to draw again. */
export class Preview implements vscode.Disposable {
  readonly uri: vscode.Uri;
  readonly baseline?: string;
  readonly isEditor: boolean;

  private readonly binary?: ModelDocument;
  private readonly id = randomUUID();
  private readonly source: SourceLink;
  private readonly python: PythonCursor;
  private readonly redraws: Redraws;
  private readonly first: FirstPicture;
  private readonly pending = new Map<number, vscode.CancellationTokenSource>();
  private readonly subscriptions: vscode.Disposable;
  private disposed = false;

  private readonly handlers: Handlers = {
    render: async ({ options }, token) => {
      const first = await this.first.take(options, token);
      // Inference has waited, so as not to slow down the loading of the page.
      if (first && !this.baseline && options.shapes !== "off")
        this.execute("watchGraph", {}).catch(() => undefined);
      return first ?? this.render(options, token);
    },
    listOptions: (_, token) => this.server.execute("listOptions", {}, token),
    describe: (params, token) =>
      this.execute(this.baseline ? "describeChange" : "describeNode", params, token),
    describeCosts: (params, token) => this.execute("describeCosts", params, token),
    search: (params, token) => this.execute(this.baseline ? "searchDiff" : "searchGraph", params, token),
    review: (params, token) => this.execute("reviewDiff", params, token),
    copy: async ({ text }) => {
      await vscode.env.clipboard.writeText(text);
      vscode.window.setStatusBarMessage("Copied the review as Markdown", 3000);
    },
    readValues: (params, token) => this.execute("readValues", params, token),
    listWeights: async (_, token, report) => {
      const progressToken = randomUUID();
      const listening = this.server.onProgress(progressToken, report);
      try {
        return await this.execute("listWeights", { progressToken }, token);
      } finally {
        listening?.dispose();
      }
    },
    describeWeight: (params, token) => this.execute("describeWeight", params, token),
    goToSource: (wanted) =>
      goToSource(this.server, this.uri, wanted, (file, line) => this.python.show(file, line)),
    locateLine: (params, token) => this.execute("locateLine", params, token),
    listNodeData: (params, token) => this.execute("listNodeData", params, token),
    clearNodeData: (params) => this.execute("clearNodeData", params),
    listPinnable: (params, token) => this.execute("listPinnable", params, token),
    pin: (pins) => this.pins.set(this.uri, pins),
    listEdits: async (params, token) => {
      const found = await this.execute<Requests["listEdits"]["result"]>("listEdits", params, token);
      // What is in Git cannot be changed, so an edit writes a copy.
      return { ...found, inText: found.inText && !isVersion(this.uri) };
    },
    edit: ({ offer, inText }) => {
      this.redraws.followEdits();
      return makeEdit(this.server, { uri: this.uri, binary: this.binary }, offer, inText);
    },
    extract: (part) => extractPart(this.server, this.uri, part),
    export: (params) =>
      exportPicture(this.uri, params.format, (destination) =>
        this.execute("exportPicture", { ...params, ...destination, preview: this.id }),
      ),
  };

  constructor(
    readonly panel: vscode.WebviewPanel,
    { uri, baseline, isEditor = false, binary }: Subject,
    private readonly server: Server,
    private readonly pins: PinStore,
  ) {
    this.uri = uri;
    this.baseline = baseline;
    this.isEditor = isEditor;
    this.binary = binary;
    this.redraws = new Redraws(uri, panel, (reason) => this.post({ type: "changed", reason }));
    this.source = new SourceLink(uri, panel, (position, typing) =>
      this.post({ type: "cursor", position, typing }),
    );
    this.python = new PythonCursor(panel, (source, line) => {
      if (!baseline) this.post({ type: "pythonLine", source, line });
    });
    this.first = new FirstPicture(previewSettings(uri).defaults, (options, token) =>
      this.render(options, token, true),
    );
    this.subscriptions = vscode.Disposable.from(
      this.first,
      this.source,
      this.python,
      this.redraws,
      panel.webview.onDidReceiveMessage((message: ToHost) => void this.receive(message)),
      server.onStatus(() => this.sendContext()),
      server.onGraphChanged((change) => {
        if (!this.files.some((file) => sameUri(change.uri, file))) return;
        if (change.reason !== "head" || baseline === HEAD) this.noteChange(change.reason);
      }),
      pins.onDidChange(() => this.sendContext()),
      vscode.workspace.onDidChangeConfiguration((change) => {
        if (change.affectsConfiguration("graphdot.preview")) this.sendContext();
      }),
    );
  }

  /** The files that the server watches for it. */
  get files(): vscode.Uri[] {
    return this.baseline && this.baseline !== HEAD ? [this.uri, vscode.Uri.parse(this.baseline)] : [this.uri];
  }

  noteChange(reason: ChangeReason): void {
    this.first.dispose();
    this.redraws.noteChange(reason);
  }

  /** Of whatever is selected, which only the webview knows. */
  goToSource(): void {
    this.post({ type: "goToSource" });
  }

  dispose(): void {
    this.disposed = true;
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
    const report = (percentage: number) => this.post({ type: "progress", id, percentage });
    try {
      this.post({
        type: "response",
        id,
        result: await this.handlers[method](params as never, request.token, report),
      });
    } catch (error) {
      const { code, data } =
        error instanceof ResponseError ? (error as Failure) : { code: 0, data: undefined };
      this.post({ type: "response", id, error: { code, message: messageOf(error), data } });
    } finally {
      this.pending.delete(id);
    }
  }

  private run(action: Action): Thenable<unknown> {
    return action === "reopen"
      ? openInTextEditor(this.uri)
      : vscode.commands.executeCommand(`graphdot.${action}`, this.uri);
  }

  private sendContext(): void {
    const { uri, baseline } = this;
    const isEditor = this.isEditor && !isVersion(uri);
    const { defaults, minimap } = previewSettings(uri);
    const file = { uri: uri.toString(), name: fileName(uri), isEditor, baseline };
    const context = { ...file, defaults, minimap, server: this.server.status, pins: this.pins.get(uri) };
    this.post({ type: "context", context });
  }

  private async render(options: Options, token: vscode.CancellationToken, ahead = false): Promise<Picture> {
    await this.pins.restore(this.uri);
    this.redraws.noteDrawing();
    return this.draw({ format: "svg", options, preview: this.id, ahead }, token);
  }

  private draw(params: object, token?: vscode.CancellationToken): Promise<Picture> {
    return this.execute(this.baseline ? "renderDiff" : "renderGraph", params, token);
  }

  private execute<Result>(
    command: string,
    params: object,
    token?: vscode.CancellationToken,
  ): Promise<Result> {
    return this.server.execute(command, { ...params, uri: this.uri.toString(), old: this.baseline }, token);
  }

  private post(message: ToWebview): void {
    if (!this.disposed) void this.panel.webview.postMessage(message);
  }
}
