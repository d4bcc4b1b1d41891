import type { SourceRow } from "../../shared/protocol";
import { button, element } from "../dom";
import type { Navigator } from "../navigator";

/** The line that made the selection, and under a fold the calls that led there. */
export function sourceFrames(frames: SourceRow[], navigator: Navigator): HTMLElement {
  const [own, ...callers] = frames.map(({ place, text, remark, state, function: name }, index) =>
    element(
      "div",
      `frame ${state}`,
      button("link", () => navigator.goToSource(index), place),
      element("small", {}, remark || `in ${name}`),
      text && element("code", {}, text),
    ),
  );
  const summary = element("summary", {}, "Called from");
  return element("div", "source", own, callers.length > 0 && element("details", {}, summary, ...callers));
}
