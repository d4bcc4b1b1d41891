import * as vscode from "vscode";
import { hasPins, NO_PINS, type Pins } from "../../shared/protocol";
import type { Server } from "../server/server";

const PREFIX = "pins:";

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
    await this.memento.update(PREFIX + uri.toString(), hasPins(pins) ? pins : undefined);
    this.changed.fire();
  }

  async clear(uri: vscode.Uri): Promise<void> {
    if (!hasPins(this.get(uri))) return;
    await this.memento.update(PREFIX + uri.toString(), undefined);
    await this.send(uri, NO_PINS);
  }

  /** Gives a new server the file's pins. Pins that no longer fit the model must not keep it from being drawn. */
  async restore(uri: vscode.Uri): Promise<void> {
    const [key, pins] = [uri.toString(), this.get(uri)];
    if (!hasPins(pins)) return;
    const sending = this.sent.get(key) ?? this.send(uri, pins).catch(() => undefined);
    this.sent.set(key, sending);
    await sending;
  }

  dispose(): void {
    this.subscription.dispose();
  }

  private send(uri: vscode.Uri, { inputShapes, dims }: Pins): Promise<unknown> {
    return this.server.execute("pinShapes", { uri: uri.toString(), inputShapes, dims });
  }
}
