import { button, element, icon, iconButton } from "../dom";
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
