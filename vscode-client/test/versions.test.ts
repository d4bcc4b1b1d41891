import assert from "node:assert/strict";
import { test } from "node:test";
import { isLfsPointer, revisionName, revisionOf, runsGit } from "../src/versions";

const COMMIT = "0123456789abcdef0123456789abcdef01234567";

test("Source Control's names become Git's, and then a title's", () => {
  const revisions = ["", "~", "~2", ":3", "HEAD", "HEAD~1", `${COMMIT}^`].map(revisionOf);
  assert.deepEqual(revisions, [":0", ":0", ":2", ":3", "HEAD", "HEAD~1", `${COMMIT}^`]);
  assert.deepEqual(revisions.map(revisionName), [
    "Index",
    "Index",
    "Ours",
    "Theirs",
    "HEAD",
    "HEAD~1",
    "0123456^",
  ]);
});

test("a command runs Git if any of its files is a version", () => {
  const [file, version] = ["file:///a.onnx", "graphdot-git:/a.onnx?HEAD"];
  for (const argument of [{ uri: version }, { old: "HEAD" }, { old: version }, { against: version }])
    assert.ok(runsGit({ uri: file, ...argument }));
  assert.ok(!runsGit({ uri: file, old: file, against: file }));
  assert.ok(!runsGit({}));
});

test("a Git LFS pointer is told from a model", () => {
  const texts = ["version https://git-lfs.github.com/spec/v1\noid sha256:", "version", ""];
  assert.deepEqual(
    texts.map((text) => isLfsPointer(new TextEncoder().encode(text))),
    [true, false, false],
  );
});
