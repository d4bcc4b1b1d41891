import assert from "node:assert/strict";
import { test } from "node:test";
import { cause, indexTrouble, unmet } from "../src/python/pipErrors";
import { python } from "./machine";

const lacking = (name: string) => [
  "ERROR: Ignored the following yanked versions: 1.0",
  `ERROR: Could not find a version that satisfies the requirement ${name} (from versions: none)`,
  `ERROR: No matching distribution found for ${name}`,
];

test("an index's refusal is told from a package that it lacks, without the user's name", () => {
  const said = (reason: string) =>
    indexTrouble([`Could not fetch URL https://me:****@index.example/simple/onnx/: ${reason} - skipping`]);
  assert.match(
    said("401 Client Error: Unauthorized") ?? "",
    /^The package index at index\.example refused.*401/,
  );
  assert.match(said("ResponseError('too many 503 error responses')") ?? "", /HTTP 503\)\. Try again later/);
  assert.match(said("There was a problem confirming the ssl certificate") ?? "", /does not trust/);
  assert.match(said("connection error: Name or service not known") ?? "", /cannot be reached/);
  assert.equal(said("404 Client Error: Not Found"), undefined);
});

test("the unmet requirement comes without its condition", () => {
  assert.equal(unmet(lacking("litert<3,>=1.2; os_name != 'nt'")), "litert<3,>=1.2");
  assert.equal(unmet(["ERROR: ResolutionImpossible"]), undefined);
});

test("a wheel is blamed only where there is none", () => {
  const intel = python({ platform: "macosx-x86_64" });
  assert.equal(cause(lacking("tensorflow<3"), intel), "It has no wheel for Python 3.12 on macosx-x86_64.");
  assert.match(cause(lacking("tensorflow<3"), python()) ?? "", /^Could not find a version/);
  const unbuilt = ["ERROR: Failed building wheel for pygraphviz"];
  assert.match(cause(unbuilt, python({ platform: "win-arm64" })) ?? "", /Install an x64 Python/);
  assert.match(cause(unbuilt, python({ platform: "linux-s390x" })) ?? "", /needs a C compiler/);
});

test("other failures keep their cause and gain a remedy", () => {
  assert.match(cause(["error: externally-managed-environment"], python()) ?? "", /takes no packages/);
  assert.match(
    cause(["ERROR: OSError: [WinError 5] Access is denied"], python()) ?? "",
    /denied If another window/,
  );
  const refused = "An index (https://index.example/simple) returned a 403 Forbidden error.";
  assert.equal(cause(["error: No solution found", `hint: ${refused}`], python()), refused);
  assert.equal(cause(["Killed"], python()), undefined);
});
