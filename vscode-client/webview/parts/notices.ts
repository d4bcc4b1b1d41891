import { button, type Child, element, fill, icon, iconButton, select } from "../dom";
import { run } from "../host";
import type { Navigator } from "../navigator";
import type { Stage } from "../stage";
import type { Focus } from "../state";
import { showLine } from "./problems";

const TRACES = { upstream: "Upstream of", downstream: "Downstream of", both: "Around" };
const DEPTHS = [1, 2, 3, 5, 10];

/** Notes stand above the picture. Errors come and go with typing, so they float, and it does not jump. */
export function banners(stage: Stage, navigator: Navigator): HTMLElement {
  const stack = element("div", { className: "banners", role: "status" });
  const dismissed = new Set<string>();
  const update = () => {
    const { drawing, answer, failure, view, context } = stage;
    if (stage.busy || !drawing) return;
    const ready = context.server.state === "ready";
    const syntax = answer?.problems.find(({ code }) => code === "syntax");
    const stale = element("small", {}, "This is the last good picture.");
    const dismiss = (note: string) => {
      dismissed.add(note);
      update();
    };
    const floating = element(
      "div",
      "floating",
      !ready && banner("warning", context.server.message, remedy(stage)),
      ready &&
        failure &&
        banner(
          "error",
          element("span", {}, failure, stale),
          closer(() => stage.dismissFailure()),
        ),
      !failure &&
        syntax &&
        banner(
          "error",
          element(
            "span",
            {},
            syntax.line ? button("link", () => showLine(syntax), `Line ${syntax.line}`) : "Syntax error",
            `: ${syntax.message}`,
            answer !== drawing.picture && stale,
          ),
        ),
    );
    fill(
      stack,
      floating,
      view.focus && focusBanner(view.focus, navigator),
      extractBanner(navigator),
      ...drawing.picture.notes
        .filter((note) => !dismissed.has(note))
        .map((note) =>
          banner(
            "info",
            note,
            closer(() => dismiss(note)),
          ),
        ),
    );
  };
  stage.onChange(update);
  let extractFrom = navigator.extractFrom;
  navigator.onChange(() => {
    if (extractFrom !== navigator.extractFrom) update();
    extractFrom = navigator.extractFrom;
  });
  return stack;
}

/** What stands in the picture's place while there is none. */
export function placeholder(stage: Stage): HTMLElement {
  const place = element("div", "placeholder");
  stage.onChange(() => {
    const { drawing, failure, context } = stage;
    const ready = context.server.state === "ready";
    place.hidden = stage.busy || Boolean(drawing?.boxes.length);
    fill(
      place,
      icon("type-hierarchy-sub"),
      element("h2", {}, context.name),
      element("p", {}, ready ? (failure ?? "This graph has no nodes.") : context.server.message),
      element(
        "div",
        "actions",
        remedy(stage),
        ready && failure && button("secondary", () => stage.reset(), "Try again"),
        ready &&
          failure &&
          context.isEditor &&
          button("secondary", () => run("reopen"), "Open in the text editor"),
      ),
    );
  });
  return place;
}

/** The style sheet delays it, so that a quick picture brings no flicker. */
export function progress(stage: Stage): HTMLElement {
  const cancel = button("link", () => stage.cancel(), "Cancel");
  const pill = element("div", "pill", "Laying out…", cancel);
  const indicator = element(
    "div",
    "progress",
    element("div", { className: "bar", role: "progressbar" }),
    pill,
  );
  stage.onChange(() => {
    indicator.hidden = !stage.busy && !["starting", "installing"].includes(stage.context.server.state);
    pill.hidden = !stage.busy;
    stage.viewport.canvas.ariaBusy = String(stage.busy || !stage.drawing);
  });
  return indicator;
}

function focusBanner(focus: Focus, navigator: Navigator): HTMLElement {
  const steps = DEPTHS.map((depth): [string, string] => [
    String(depth),
    depth > 1 ? `${depth} steps` : "1 step",
  ]);
  const chooser = select("Depth", [...steps, ["", "Any distance"]], String(focus.depth ?? ""));
  chooser.onchange = () => navigator.setFocus({ ...focus, depth: Number(chooser.value) || undefined });
  const extract = iconButton("export", "Extract what is shown…", () => navigator.extract());
  const all = iconButton("close", "Show the whole graph", () => navigator.setFocus(undefined));
  return banner("filter", `${TRACES[focus.trace]} ${focus.label}`, chooser, extract, all);
}

function extractBanner(navigator: Navigator): Child {
  const { extractFrom } = navigator;
  const cancel = closer(() => navigator.setExtractFrom(undefined));
  return (
    extractFrom &&
    banner("export", `The part starts at ${extractFrom.label}. Select its end, then Extract…`, cancel)
  );
}

function remedy({ context }: Stage): Child {
  if (context.server.state === "missing") return button("primary", () => run("setUp"), "Install");
  if (context.server.state !== "failed") return null;
  const output = button("secondary", () => run("showOutput"), "Show output");
  return element(
    "div",
    "actions",
    button("primary", () => run("restart"), "Restart"),
    output,
  );
}

function banner(kind: string, message: Child, ...controls: Child[]): HTMLElement {
  return element("div", `banner banner-${kind}`, icon(kind), element("div", "message", message), ...controls);
}

function closer(onclick: () => void): HTMLElement {
  return iconButton("close", "Dismiss", onclick);
}
