import type { Picture } from "../../shared/protocol";
import { button, type Child, element, fill, icon, iconButton, select } from "../dom";
import { run } from "../host";
import type { Navigator } from "../navigator";
import type { Stage } from "../stage";
import type { Focus } from "../state";
import { remedy } from "./placeholder";
import { showLine } from "./problems";

const TRACES = { upstream: "Upstream of", downstream: "Downstream of", both: "Around" };
const RUN_FINDINGS = ["run-failure", "non-finite", "divergence"];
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
          element("span", {}, failure.message, stage.isOutdated && stale),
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
      view.focus && focusBanner(view.focus, navigator, stage.can("extract")),
      extractBanner(navigator),
      ...runBanners(drawing.picture, navigator),
      // The last note of an empty picture is what stands in its place.
      ...drawing.picture.notes
        .slice(0, drawing.boxes.length || context.baseline ? undefined : -1)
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

function focusBanner(focus: Focus, navigator: Navigator, canExtract: boolean): HTMLElement {
  const steps = DEPTHS.map((depth): [string, string] => [
    String(depth),
    depth > 1 ? `${depth} steps` : "1 step",
  ]);
  const chooser = select("Depth", [...steps, ["", "Any distance"]], String(focus.depth ?? ""));
  chooser.onchange = () => navigator.setFocus({ ...focus, depth: Number(chooser.value) || undefined });
  const extract = iconButton("export", "Extract what is shown…", () => navigator.extract());
  const all = iconButton("close", "Show the whole graph", () => navigator.setFocus(undefined));
  return banner("filter", `${TRACES[focus.trace]} ${focus.label}`, chooser, canExtract && extract, all);
}

/** What a run found, with the way to it; or, once the model has changed, just that. */
function runBanners({ data, problems }: Picture, navigator: Navigator): Child[] {
  if (data?.stale) {
    const again = data.isRun && button("link", () => run("runAgain"), "Run again");
    const what = data.isRun ? "The run's results are" : `The data of ${data.source} is`;
    return [banner("warning", `${what} stale, since the model has changed.`, again)];
  }
  return problems
    .filter(({ code }) => RUN_FINDINGS.includes(code))
    .map(({ message, node, key }) =>
      banner(
        "error",
        element(
          "span",
          {},
          key && button("link", () => void navigator.goTo(key), node),
          key && ": ",
          message,
        ),
      ),
    );
}

function extractBanner(navigator: Navigator): Child {
  const { extractFrom } = navigator;
  const cancel = closer(() => navigator.setExtractFrom(undefined));
  return (
    extractFrom &&
    banner("export", `The part starts at ${extractFrom.label}. Select its end, then Extract…`, cancel)
  );
}

function banner(kind: string, message: Child, ...controls: Child[]): HTMLElement {
  return element("div", `banner banner-${kind}`, icon(kind), element("div", "message", message), ...controls);
}

function closer(onclick: () => void): HTMLElement {
  return iconButton("close", "Dismiss", onclick);
}
