import { button, element } from "../dom";
import type { Stage } from "../stage";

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
