import { hasPins, NO_PINS, type Pins } from "../../shared/protocol";
import { messageOf } from "../../shared/wording";
import { button, element, field } from "../dom";
import type { Drawing, Placed } from "../drawing";
import { request } from "../host";
import type { Stage } from "../stage";
import { type Popover, popover } from "./popover";

const HINT = "Infer shapes with these sizes. The file is not changed.";
// The rest can be typed.
const MOST_SIZES = 12;

interface NamedInput {
  name: string;
  input: HTMLInputElement;
}

/** A form that fixes the shapes of the inputs on show, and the sizes of named dimensions. */
export function pinsMenu(stage: Stage): Popover {
  const menu = popover("pin", "Pin input shapes", () => {
    const { inputShapes, dims } = stage.context.pins;
    const onShow = stage.drawing ? modelInputs(stage.drawing) : [];
    const shapes = inputsFor(onShow, inputShapes, "1,128");
    const sizes = inputsFor(stage.answer?.dimensions.slice(0, MOST_SIZES) ?? [], dims, "1");
    const named = element("input", { placeholder: "batch=1 seq=128" });
    const hint = element("p", "hint", HINT);
    const error = element("p", { className: "error", role: "alert" });

    const pin = async (read: () => Pins) => {
      try {
        error.textContent = "";
        hint.textContent = "Inferring shapes…";
        await request("pin", read());
        menu.close();
        await stage.show();
      } catch (failure) {
        hint.textContent = HINT;
        error.textContent = messageOf(failure);
      }
    };
    const entered = (): Pins => ({
      inputShapes: filledIn(shapes),
      dims: { ...filledIn(sizes), ...parseDims(named.value) },
    });
    for (const input of [named, ...[...shapes, ...sizes].map((each) => each.input)]) {
      input.onkeydown = ({ key }) => {
        if (key === "Enter") void pin(entered);
      };
    }
    return [
      hint,
      ...[...shapes, ...sizes].map(({ name, input }) => field(name, input, name)),
      field("Dimensions", named, "Any others, as name=size"),
      error,
      element(
        "div",
        "actions",
        button("secondary", () => void pin(() => NO_PINS), "Unpin all"),
        button("primary", () => void pin(entered), "Pin"),
      ),
    ];
  });
  stage.onChange(() => menu.button.classList.toggle("active", hasPins(stage.context.pins)));
  return menu;
}

/** One for each name that is pinned or on offer. */
function inputsFor(offered: string[], pinned: Record<string, string>, placeholder: string): NamedInput[] {
  const values = new Map(Object.entries(pinned));
  return [...new Set([...offered, ...values.keys()])].map((name) => ({
    name,
    input: element("input", { value: values.get(name) ?? "", placeholder }),
  }));
}

function filledIn(inputs: NamedInput[]): Record<string, string> {
  return Object.fromEntries(
    inputs.filter(({ input }) => input.value.trim()).map(({ name, input }) => [name, input.value]),
  );
}

/** The inputs of a function or a subgraph are left out: their shapes come from the caller. */
function modelInputs(drawing: Drawing): string[] {
  if (drawing.picture.breadcrumbs.length > 1) return [];
  const inCall = (box: Placed | undefined): boolean =>
    box !== undefined && (box.graphs.length > 0 || inCall(drawing.parentOf(box)));
  return drawing.boxes.filter((box) => box.kind === "input" && !inCall(box)).map(({ label }) => label);
}

function parseDims(text: string): Record<string, string> {
  const pairs = text
    .replace(/\s*=\s*/g, "=")
    .split(/[\s,]+/)
    .filter(Boolean);
  return Object.fromEntries(
    pairs.map((pair) => {
      const at = pair.lastIndexOf("=");
      if (at < 1) throw new Error(`Write each dimension as name=size, not as ${pair}.`);
      return [pair.slice(0, at), pair.slice(at + 1)];
    }),
  );
}
