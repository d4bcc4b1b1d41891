import assert from "node:assert/strict";
import { test } from "node:test";
import { revisionName, revisionOf } from "../src/versions";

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
