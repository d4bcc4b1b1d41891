import * as vscode from "vscode";
import type { Pins } from "../../shared/protocol";
import type { Server } from "../server";

const PREFIX = "pins:";
const NO_PINS: Pins = { inputShapes: {}, dims: {} };

/** Pinned shapes last while their file has a preview, across reloads and restarts of the server. */
export class PinStore implements vscode.Disposable {
  private readonly changed = new vscode.EventEmitter<void>();
  readonly onDidChange = this.changed.event;

  /** The files whose pins the running server has been given. */
  private readonly sent = new Map<string, Promise<unknown>>();
  private readonly subscription: vscode.Disposable;

  constructor(
    private readonly memento: vscode.Memento,
    private readonly server: Server,
  ) {
    this.subscription = server.onStatus(() => this.sent.clear());
  }

  get(uri: vscode.Uri): Pins {
    return this.memento.get(PREFIX + uri.toString(), NO_PINS);
  }

  async set(uri: vscode.Uri, pins: Pins): Promise<void> {
    await this.send(uri, pins);
    await this.memento.update(PREFIX + uri.toString(), isEmpty(pins) ? undefined : pins);
    this.changed.fire();
  }

  async clear(uri: vscode.Uri): Promise<void> {
    if (isEmpty(this.get(uri))) return;
    await this.memento.update(PREFIX + uri.toString(), undefined);
    await this.send(uri, NO_PINS);
  }

  /** Gives a new server the file's pins. Pins that no longer fit the model must not keep it from being drawn. */
  async restore(uri: vscode.Uri): Promise<void> {
    const key = uri.toString();
    if (isEmpty(this.get(uri))) return;
    if (!this.sent.has(key))
      this.sent.set(
        key,
        this.send(uri, this.get(uri)).catch(() => undefined),
      );
    await this.sent.get(key);
  }

  dispose(): void {
    this.subscription.dispose();
  }

  private send(uri: vscode.Uri, { inputShapes, dims }: Pins): Promise<unknown> {
    return this.server.execute("pinShapes", { uri: uri.toString(), inputShapes, dims });
  }
}

function isEmpty(pins: Pins): boolean {
  return Object.keys({ ...pins.inputShapes, ...pins.dims }).length === 0;
}
