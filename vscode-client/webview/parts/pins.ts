import { hasPins, NO_PINS, type Pinnable, type Pins, type Requests } from "../../shared/protocol";
import { messageOf } from "../../shared/wording";
import { button, type Child, element, field, fill, unbroken } from "../dom";
import { request } from "../host";
import type { Stage } from "../stage";
import { type Popover, popover } from "./popover";

const HINT = "Infer shapes with these sizes. The file is not changed.";

interface NamedInput extends Pinnable {
  input: HTMLInputElement;
}

/** A form that fixes the sizes of named dimensions, and the shapes of the model's inputs. */
export function pinsMenu(stage: Stage): Popover {
  const menu = popover("pin", "Pin input shapes", () => {
    const place = element("div", {}, element("p", "hint", HINT));
    request("listPinnable", {}).then(
      (offered) => fill(place, ...form(offered, stage, menu)),
      (failure: unknown) => fill(place, element("p", "error", messageOf(failure))),
    );
    return [place];
  });
  menu.panel.classList.add("pins");
  stage.onChange(() => {
    menu.button.classList.toggle("active", hasPins(stage.context.pins));
    menu.button.hidden = !stage.can("pin");
  });
  return menu;
}

function form(offered: Requests["listPinnable"]["result"], stage: Stage, menu: Popover): Child[] {
  const { inputShapes, dims } = stage.context.pins;
  const shapes = inputsFor(offered.inputs, inputShapes);
  const sizes = inputsFor(offered.dimensions, dims);
  const others = element("input", { placeholder: "name=size" });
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
    dims: { ...filledIn(sizes), ...parseDims(others.value) },
  });
  for (const input of [others, ...[...shapes, ...sizes].map((each) => each.input)]) {
    input.onkeydown = ({ key }) => {
      if (key === "Enter") void pin(entered);
    };
  }
  const actions = element(
    "div",
    "actions",
    button("secondary", () => void pin(() => NO_PINS), "Unpin all"),
    button("primary", () => void pin(entered), "Pin"),
  );
  return [
    hint,
    ...fields("Named sizes", sizes),
    ...fields("Inputs", shapes),
    field("Dimensions", others, "Any others, as name=size"),
    element("footer", {}, error, actions),
  ];
}

function fields(title: string, inputs: NamedInput[]): Child[] {
  return [
    inputs.length > 0 && element("h3", {}, title),
    ...inputs.map(({ name, stated, input }) =>
      element("div", {}, field(name, input, name), stated && element("small", {}, unbroken(stated))),
    ),
  ];
}

/** One for each name that is on offer or pinned. */
function inputsFor(offered: Pinnable[], pinned: Record<string, string>): NamedInput[] {
  const values = new Map(Object.entries(pinned));
  const others = [...values.keys()].filter((name) => !offered.some((one) => one.name === name));
  return [...offered, ...others.map((name) => ({ name, stated: "", example: "" }))].map((one) => ({
    ...one,
    input: element("input", {
      value: values.get(one.name) ?? "",
      placeholder: one.example || "sizes, with commas",
    }),
  }));
}

function filledIn(inputs: NamedInput[]): Record<string, string> {
  return Object.fromEntries(
    inputs.filter(({ input }) => input.value.trim()).map(({ name, input }) => [name, input.value]),
  );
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
