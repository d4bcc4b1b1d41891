import { type ChildProcess, execFile, spawn } from "node:child_process";
import { createInterface } from "node:readline";

/** Every Python starts in the extension's own folder, so that it can import nothing from the workspace. */
export const SAFE_FOLDER = __dirname;
export const IS_WINDOWS = process.platform === "win32";

const VARIABLES = {
  // On Windows, Python would write to a pipe in the system's code page.
  PYTHONIOENCODING: "utf-8",
  // Windows's `py` would download a Python when it is only asked for one.
  PYTHON_MANAGER_AUTOMATIC_INSTALL: "false",
};
/** Enough for the advice that `venv` ends with when a system has no `ensurepip`. */
const LINES_IN_ERROR = 8;

export interface RunOptions {
  signal?: AbortSignal;
  onLine?: (line: string) => void;
}

export class ProgramFailed extends Error {
  constructor(
    readonly lines: string[],
    summary: string,
  ) {
    super(lines.slice(-LINES_IN_ERROR).join(" ") || summary);
  }
}

/** Gives the program's lines of output. `signal` ends it, and all that it started. */
export function run(command: string, args: string[], { signal, onLine }: RunOptions = {}): Promise<string[]> {
  return new Promise((resolve, reject) => {
    signal?.throwIfAborted();
    const child = spawn(command, args, {
      cwd: SAFE_FOLDER,
      env: { ...process.env, ...VARIABLES },
      stdio: ["ignore", "pipe", "pipe"],
      // Gives it a process group to end it by. On Windows it would give it a console window.
      detached: !IS_WINDOWS,
      windowsHide: true,
    });
    const lines: string[] = [];
    for (const stream of [child.stdout, child.stderr]) {
      createInterface(stream).on("line", (line) => {
        if (!line.trim()) return;
        lines.push(line.trim());
        onLine?.(line.trim());
      });
    }
    const end = () => endTree(child);
    signal?.addEventListener("abort", end);
    child.on("error", reject);
    child.on("close", (status) => {
      signal?.removeEventListener("abort", end);
      if (status === 0) resolve(lines);
      else reject(new ProgramFailed(lines, `${command} ended with status ${String(status)}`));
    });
  });
}

function endTree({ pid }: ChildProcess): void {
  if (pid === undefined) return;
  try {
    if (IS_WINDOWS) execFile("taskkill", ["/T", "/F", "/PID", String(pid)], { windowsHide: true });
    else process.kill(-pid, "SIGKILL");
  } catch {
    // It has just ended by itself.
  }
}
