import type { Problem } from "../../shared/protocol";
import { count } from "../../shared/wording";
import { button, type Child, element, fill, icon } from "../dom";
import { showSource } from "../host";
import type { Navigator } from "../navigator";
import type { Stage } from "../stage";
import { type Popover, popover } from "./popover";

const SEVERITIES = ["error", "warning", "info", "hint"];
const MOST_LISTED = 200;

/** The file's problems, worst first. A binary model has no other place for them. */
export function problemsMenu(stage: Stage, navigator: Navigator): Popover {
  let problems: Problem[] = [];
  const open = (problem: Problem) => {
    menu.close();
    if (problem.key) void navigator.goTo(problem.key);
    else showLine(problem);
  };
  const menu = popover("error", "Problems", () => [
    ...problems
      .slice(0, MOST_LISTED)
      .map((problem) => button("item problem", () => open(problem), ...problemRow(problem))),
    problems.length > MOST_LISTED &&
      element("p", "hint", `and ${count(problems.length - MOST_LISTED, "more problem")}`),
  ]);
  menu.panel.classList.add("menu", "wide");
  stage.onChange(() => {
    if (stage.busy) return;
    const rank = ({ severity }: Problem) => SEVERITIES.indexOf(severity);
    problems = (stage.answer?.problems ?? []).toSorted((a, b) => rank(a) - rank(b));
    menu.button.hidden = !problems[0];
    if (problems[0]) fill(menu.button, severityIcon(problems[0]), String(problems.length));
    menu.refresh();
  });
  return menu;
}

export function problemRow(problem: Problem): Child[] {
  const where = [problem.node, problem.line && `line ${problem.line}`, problem.code]
    .filter(Boolean)
    .join(" · ");
  return [severityIcon(problem), element("span", {}, problem.message, element("small", {}, where))];
}

export function showLine({ line, column }: Problem): void {
  if (!line) return;
  const start = { line: line - 1, character: (column ?? 1) - 1 };
  showSource({ start, end: start }, true);
}

function severityIcon({ severity }: Problem): HTMLElement {
  return icon(severity === "hint" ? "info" : severity);
}
