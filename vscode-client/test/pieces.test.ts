import assert from "node:assert/strict";
import { test } from "node:test";
import { pieces } from "../shared/pieces";

function marked(text: string): string {
  const marks = {
    words: (part: string) => part,
    number: (part: string) => `<${part}>`,
    joint: (part: string) => `${part}|`,
  };
  return pieces(text)
    .map((piece) => marks[piece.kind](piece.text))
    .join("");
}

test("a shape may break between its sizes, and a path between its parts", () => {
  assert.equal(marked("batch×seq×384"), "batch×|seq×|<384>");
  assert.equal(marked("layer.10/Add"), "layer.<10>/|Add");
});

test("a long name may break between its words", () => {
  assert.equal(marked("outputChannels"), "output|Channels");
  assert.equal(marked("use_cudnn_on_gpu"), "use_|cudnn_|on_|gpu");
  assert.equal(marked("FLOPs"), "FLOPs");
});

test("a number is one piece, with its sign, its commas and its exponent", () => {
  assert.equal(marked("[-1.5e-05, 22,713,216] seq-1"), "[<-1.5e-05>, <22,713,216>] seq-<1>");
});

test("a number keeps its unit, and a formula breaks at products and not at powers", () => {
  assert.equal(marked("13.8 K·seq, 2 Blocks, 4*seq**2"), "<13.8 K>·|seq, <2> Blocks, <4>*|seq**<2>");
});
