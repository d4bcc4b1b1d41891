// Stands in for the `vscode` module. Tests set `editor`, and read from it what was shown and done.

function blank() {
  return {
    isTrusted: true,
    folder: undefined as string | undefined,
    remoteName: undefined as string | undefined,
    userSettings: {} as Record<string, unknown>,
    workspaceSettings: {} as Record<string, unknown>,
    /** The button that the user clicks, where a notification has it. */
    answer: "",
    shown: [] as string[],
    commands: [] as unknown[][],
  };
}

export const editor = blank();

export function resetEditor(state: Partial<typeof editor> = {}): void {
  Object.assign(editor, blank(), state);
}

export const ConfigurationTarget = { Global: 1, Workspace: 2 };

export const workspace = {
  textDocuments: [],
  get isTrusted() {
    return editor.isTrusted;
  },
  get workspaceFolders() {
    return editor.folder === undefined ? undefined : [{ uri: { fsPath: editor.folder } }];
  },
  getConfiguration: () => ({
    get: (name: string, otherwise?: unknown) =>
      editor.workspaceSettings[name] ?? editor.userSettings[name] ?? otherwise,
    inspect: (name: string) => ({ workspaceValue: editor.workspaceSettings[name] }),
    update(name: string, value: unknown, target: number) {
      (target === ConfigurationTarget.Workspace ? editor.workspaceSettings : editor.userSettings)[name] =
        value;
      return Promise.resolve();
    },
  }),
};

function show(message: string, ...choices: string[]) {
  editor.shown.push(message);
  return Promise.resolve(choices.find((choice) => choice === editor.answer));
}

export const window = { showErrorMessage: show, showWarningMessage: show, showInformationMessage: show };
export const commands = {
  executeCommand: (...words: unknown[]) => Promise.resolve(editor.commands.push(words)),
};
export const env = {
  get remoteName() {
    return editor.remoteName;
  },
};
export const QuickPickItemKind = { Separator: -1 };
export const ProgressLocation = { Notification: 15 };
