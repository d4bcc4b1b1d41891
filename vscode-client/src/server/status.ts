import * as vscode from "vscode";
import type { ServerStatus } from "../../shared/protocol";
import type { Server } from "./server";

const LOOKS: Record<ServerStatus["state"], { icon: string; command: string; background?: string }> = {
  idle: { icon: "circle-slash", command: "graphdot.restart" },
  starting: { icon: "loading~spin", command: "graphdot.showOutput" },
  installing: { icon: "loading~spin", command: "graphdot.showOutput" },
  ready: { icon: "type-hierarchy-sub", command: "graphdot.showOutput" },
  missing: { icon: "warning", command: "graphdot.setUp", background: "statusBarItem.warningBackground" },
  failed: { icon: "error", command: "graphdot.restart", background: "statusBarItem.errorBackground" },
};

/** The status item, which appears when the server is first needed. */
export function showStatus(server: Server): vscode.Disposable {
  const item = vscode.window.createStatusBarItem("status", vscode.StatusBarAlignment.Right);
  item.name = "GraphDot";
  const update = ({ state, message }: ServerStatus) => {
    const { icon, command, background } = LOOKS[state];
    item.text = `$(${icon}) GraphDot`;
    item.tooltip = message;
    item.command = command;
    item.backgroundColor = background ? new vscode.ThemeColor(background) : undefined;
    item.accessibilityInformation = { label: `GraphDot: ${state}` };
    if (state !== "idle") item.show();
  };
  update(server.status);
  return vscode.Disposable.from(item, server.onStatus(update));
}
