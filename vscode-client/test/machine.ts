import * as fs from "node:fs";
import { tmpdir } from "node:os";
import * as path from "node:path";
import type { TestContext } from "node:test";
import type { Python } from "../src/python/probe";

export function python(facts: Partial<Python> = {}): Python {
  const has = { hasPip: true, hasServer: false, hasTensorflow: false, hasRuntime: false };
  const build = { platform: "linux-x86_64", isFreeThreaded: false, isVirtual: true };
  return { path: "/python", prefix: "/", version: [3, 12], ...build, ...has, ...facts };
}

/** A folder of programs that note how they were called. `PATH` has only its `bin` and `later`. */
export class Machine {
  readonly root = fs.mkdtempSync(path.join(tmpdir(), "graphdot-"));

  constructor(test: TestContext) {
    process.env.PATH = [this.at("bin"), "relative", this.at("later")].join(path.delimiter);
    process.env.HOME = this.root;
    test.after(() => fs.rmSync(this.root, { recursive: true }));
  }

  /** Each command line but the probes, with paths from the root. */
  get calls(): string[] {
    const text = fs.existsSync(this.at("calls")) ? fs.readFileSync(this.at("calls"), "utf8") : "";
    return text.replaceAll(`${this.root}/`, "").split("\n").filter(Boolean);
  }

  at(name: string): string {
    return path.join(this.root, name);
  }

  write(name: string, content: string): string {
    fs.mkdirSync(path.dirname(this.at(name)), { recursive: true });
    fs.writeFileSync(this.at(name), content, { mode: 0o755 });
    return this.at(name);
  }

  /** `cases` are branches of the shell's `case`, over all its arguments. */
  program(name: string, cases = "", probed = ""): string {
    const note = `echo "$0 $*" >> "${this.at("calls")}"`;
    return this.write(name, `#!/bin/sh\n${probed}\n${note}\ncase "$*" in ${cases} esac\n`);
  }

  python(name: string, facts: Partial<Python> = {}, cases = ""): string {
    const answer = JSON.stringify(python({ prefix: name, ...facts, path: this.at(name) }));
    return this.program(name, cases, `if [ "$1" = -c ]; then echo '${answer}'; exit; fi`);
  }
}
