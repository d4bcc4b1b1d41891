import type { OptionSpec } from "../../shared/protocol";
import { button, element, field, select } from "../dom";
import { request } from "../host";
import type { Stage } from "../stage";
import { withOption } from "../state";
import { type Popover, popover } from "./popover";

/** Options that the preview's gestures set, or that only concern a picture on paper or in a notebook. */
const NOT_OFFERED = new Set([
  ...["graph", "focus", "depth", "trace", "theme", "nodeData", "measure", "legend"],
  ...["size", "orientation", "pad", "prefix", "displayWidth", "width", "height", "fontsize"],
]);
const FOR_COMPARING = new Set(["rankdir", "deadline"]);
/** After these, little of the old picture is where it was. */
const REARRANGING = new Set(["style", "rankdir", "collapse", "levels"]);
const LABELS: Record<string, string | undefined> = {
  rankdir: "Direction",
  include: "Filter",
  ready: "As they come",
  wait: "Wait for them",
  off: "None",
  colorBy: "Colour by",
  opColor: "Op colour",
  levels: "Open levels",
  deadline: "Deadline (s)",
  ranksep: "Rank spacing",
  nodesep: "Node spacing",
  flops: "FLOPs",
  TB: "Top to bottom",
  LR: "Left to right",
  BT: "Bottom to top",
  RL: "Right to left",
};

const PLACEHOLDERS: Record<string, string | undefined> = {
  collapse: "auto, all, none or a regex",
  include: "a regex of names to show",
  nodeCost: "flops, bytes or a JSON file",
};

/** A control for each render option that the server offers for the style on show. */
export function optionsMenu(stage: Stage): Popover {
  let specs: OptionSpec[] = [];
  // The panel lies over the banner, so it says what is wrong itself.
  const error = element("p", { className: "error", role: "alert" });

  const choose = (name: string, value: unknown) => {
    void stage.show(withOption(stage.view, name, value), REARRANGING.has(name) ? "afresh" : undefined);
  };
  const offered = ({ name, type, styles }: OptionSpec) => {
    const style = text(stage.options.style ?? specs.find((spec) => spec.name === "style")?.default);
    if (stage.context.baseline) return FOR_COMPARING.has(name);
    return (
      !NOT_OFFERED.has(name) &&
      type !== "list" &&
      type !== "map" &&
      (!styles.length || styles.includes(style))
    );
  };
  const menu = popover("settings", "View options", () => [
    ...specs.filter(offered).map((spec) => {
      const choices = spec.choices?.filter((one) => one !== "data" || stage.drawing?.picture.data) ?? null;
      const input = control({ ...spec, choices }, stage.options[spec.name] ?? spec.default, (value) =>
        choose(spec.name, value),
      );
      return field(label(spec.name), input, spec.description);
    }),
    error,
    element(
      "div",
      "actions",
      button("secondary", () => choose("collapse", "none"), "Open all"),
      button("secondary", () => choose("collapse", "all"), "Close all"),
      button("secondary", () => stage.reset(), "Reset view"),
    ),
  ]);

  menu.panel.classList.add("options");
  menu.panel.addEventListener("beforetoggle", () => {
    // A refusal has been read by the time that the panel closes, and what was typed goes with it.
    if (menu.panel.matches(":popover-open") && stage.failure && !stage.isOutdated) stage.dismissFailure();
  });

  let shownOptions = "";
  stage.onChange(() => {
    if (stage.busy) return;
    error.textContent = stage.failure?.message ?? "";
    if (stage.failure) error.scrollIntoView({ block: "nearest" });
    if (!specs.length && stage.drawing) {
      // If the server is gone, the next picture asks again.
      void request("listOptions", {})
        .catch(() => ({ options: [] }))
        .then(({ options }) => {
          specs = options;
          menu.refresh();
        });
    }
    // Rebuilding the controls for a picture with the same options would lose what is being typed.
    const options = JSON.stringify(stage.options);
    if (options !== shownOptions) menu.refresh();
    shownOptions = options;
  });
  return menu;
}

function control(spec: OptionSpec, value: unknown, choose: (value: unknown) => void): HTMLElement {
  const ariaLabel = label(spec.name);
  if (spec.type === "choice") {
    const choices = (spec.choices ?? []).map((choice): [string, string] => [
      choice,
      LABELS[choice] ?? choice,
    ]);
    const chooser = select(
      ariaLabel,
      spec.default === null ? [["", spec.name === "rankdir" ? "Default" : "None"], ...choices] : choices,
      text(value),
    );
    chooser.onchange = () => choose(chooser.value || undefined);
    return chooser;
  }
  if (spec.type === "boolean") {
    const box = element("input", { type: "checkbox", checked: value === true, ariaLabel });
    box.onchange = () => choose(box.checked);
    return box;
  }
  const numeric = spec.type !== "string";
  const input = element("input", {
    type: numeric ? "number" : "text",
    step: "any",
    value: text(value),
    ariaLabel,
  });
  input.placeholder = PLACEHOLDERS[spec.name] ?? "";
  input.onchange = () => choose(input.value === "" ? undefined : numeric ? input.valueAsNumber : input.value);
  return input;
}

function label(name: string): string {
  const words = name.replace(/[A-Z]/g, (capital) => ` ${capital.toLowerCase()}`);
  return LABELS[name] ?? words.charAt(0).toUpperCase() + words.slice(1);
}

function text(value: unknown): string {
  return typeof value === "string" || typeof value === "number" ? String(value) : "";
}
