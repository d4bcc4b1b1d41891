// Turns the output of pip or uv into what tells a user why an install failed.

import type { Python } from "./probe";
import { describe, hasTensorflowWheel, obstacleToServer } from "./wheels";

/** The requirement for which pip found nothing. */
export function unmet(lines: string[]): string | undefined {
  return first(lines, /No matching distribution found for ([^;]+)/)?.[1];
}

/** pip reports an index that is down, or that refuses, as a package that does not exist. Only `-vv` tells. */
export function indexTrouble(verbose: string[]): string | undefined {
  // An index answers 404 for a package that it does not have.
  const [, address, reason] = first(verbose, /Could not fetch URL (\S+): (?!404)(.*)/) ?? [];
  if (!address || !reason) return undefined;
  const index = `The package index at ${/\/\/(?:[^/]*@)?([^/]+)/.exec(address)?.[1] ?? address}`;
  const status = (/^(\d{3}) /.exec(reason) ?? /too many (\d{3}) error/.exec(reason))?.[1];
  if (status === "401" || status === "403" || status === "407") {
    return `${index} refused the request (HTTP ${status}). Check pip's index-url and its credentials.`;
  }
  if (status) return `${index} answered with an error (HTTP ${status}). Try again later.`;
  if (/certificate/i.test(reason))
    return `${index} has a certificate that pip does not trust. See pip's option cert.`;
  return `${index} cannot be reached. Check the network and any proxy.`;
}

export function cause(lines: string[], python: Python): string | undefined {
  const said = (pattern: RegExp) => first(lines, pattern)?.input;
  const lacking = unmet(lines) ?? "";
  if (lacking && said(/Retrying/))
    return "pip cannot reach its package index. Check the network and any proxy.";
  if (lacking.startsWith("tensorflow") && !hasTensorflowWheel(python)) {
    return `It has no wheel for ${describe(python)}.`;
  }
  // uv too says first that the package was not found.
  const refusal = first(lines, /^hint: (An index .*\b40[13] .*)/)?.[1];
  if (refusal) return refusal;
  if (said(/externally.managed/)) {
    return "That Python is the system's, and takes no packages. Choose GraphDot's own environment, or a virtual one.";
  }
  const isUnbuilt = said(/Failed (building|to build).*pygraphviz/);
  const obstacle = obstacleToServer(python);
  if (obstacle && (isUnbuilt ?? lacking)) return obstacle;
  if (isUnbuilt) {
    return `pygraphviz has no wheel for ${describe(python)}. Building it needs a C compiler and Graphviz's headers.`;
  }
  const error = said(/^error: (?!Ignored)/i)?.replace(/^error: /i, "");
  // Windows cannot replace a library that is loaded, nor by default write TensorFlow's longest paths.
  const inUse = said(/WinError (5|32)\]/) && "If another window uses GraphDot, close it and try again.";
  const reason = said(/^(Caused by|cause): /);
  return error && [error, reason, inUse, said(/^HINT: /i)].filter(Boolean).join(" ");
}

function first(lines: string[], pattern: RegExp): RegExpExecArray | undefined {
  return lines.map((line) => pattern.exec(line)).find((found) => found !== null);
}
