import type * as vscode from "vscode";
import { showInfo } from "../notifications";
import type { Server } from "../server/server";
import type { Installer } from "./installer";
import { choosePython } from "./pythonPicker";
import { reportTrouble } from "./trouble";

/** Offers, once in a window for each interpreter, to install a server that is missing, and reports one that fails. */
export function offerServer(server: Server, installer: Installer): vscode.Disposable {
  const offered = new Set<string>();
  return server.onStatus(async ({ state, message }) => {
    // An install reports its own outcome.
    if (installer.busy) return;
    if (state === "failed") await reportTrouble(message);
    if (state !== "missing" || offered.has(message)) return;
    offered.add(message);
    const offer = `${message} Installing downloads its dependencies.`;
    const choice = await showInfo(offer, "Install", "Choose Python");
    if (choice === "Install") await installer.installServer();
    else if (choice) await choosePython("python");
  });
}
