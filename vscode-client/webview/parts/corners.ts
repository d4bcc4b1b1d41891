import { button, element, fill, icon, iconButton } from "../dom";
import type { Navigator } from "../navigator";
import type { Stage } from "../stage";
import { ZOOM_STEP } from "../viewport";

/** The zoom buttons. 100% is the size at which the picture's text reads well. */
export function zoomControls(stage: Stage): HTMLElement {
  const { viewport } = stage;
  const readable = () => stage.drawing?.readableScale ?? 1;
  const level = button("tool level", () => viewport.zoom(readable() / viewport.camera.scale));
  level.title = "Zoom to 100%";
  const pending = element("span", "pending", icon("loading"), "Inferring shapes");
  const controls = element(
    "div",
    "zoom",
    iconButton("zoom-out", "Zoom out", () => viewport.zoom(1 / ZOOM_STEP)),
    level,
    iconButton("zoom-in", "Zoom in", () => viewport.zoom(ZOOM_STEP)),
    iconButton("screen-full", "Fit", () => viewport.fit(readable())),
    pending,
  );
  viewport.onMove(() => (level.textContent = `${Math.round((100 * viewport.camera.scale) / readable())}%`));
  stage.onChange(() => {
    controls.hidden = !stage.drawing?.boxes.length;
    pending.hidden = !stage.answer?.shapesPending || stage.failure !== undefined;
  });
  return controls;
}

export function legend(stage: Stage): HTMLElement {
  const entries = element("ul");
  const box = element("details", "legend", element("summary", {}, "Legend"), entries);
  box.open = stage.context.baseline !== undefined;
  let colorBy = stage.options.colorBy;
  stage.onChange((previous) => {
    const legend = stage.drawing?.picture.legend ?? [];
    box.hidden = !legend.length;
    if (stage.drawing === previous) return;
    // Colours that the user has just asked for need their key.
    box.open ||= stage.options.colorBy !== colorBy;
    colorBy = stage.options.colorBy;
    const rows = legend.map(({ label, color }) => {
      const swatch = element("span", "swatch");
      swatch.style.backgroundColor = color;
      return element("li", {}, swatch, label);
    });
    fill(entries, ...rows);
  });
  return box;
}

/** Tells a screen reader what is selected. */
export function announcer(navigator: Navigator): HTMLElement {
  const region = element("div", { className: "announcer", ariaLive: "polite" });
  navigator.onChange(() => {
    const { description, box } = navigator;
    const state = typeof box?.open === "boolean" && (box.open ? "open" : "closed");
    const text = [description?.title, description?.subtitle, state].filter(Boolean).join(", ");
    if (region.textContent !== text) region.textContent = text;
  });
  return region;
}
