import "@vscode/codicons/dist/codicon.css";
import "./styles/controls.css";
import "./styles/layout.css";
import "./styles/toolbar.css";
import "./styles/details.css";
import "./styles/weights.css";
import "./styles/run.css";
import "./styles/review.css";
import "./styles/picture.css";

import { Pause } from "../shared/pause";
import type { Context } from "../shared/protocol";
import { element } from "./dom";
import { listenForGestures } from "./gestures";
import { listen, loadState, saveState } from "./host";
import { LineSelection } from "./lineSelection";
import { Navigator } from "./navigator";
import { announcer } from "./parts/announcer";
import { banners } from "./parts/banners";
import { details } from "./parts/details";
import { legend } from "./parts/legend";
import { minimap } from "./parts/minimap";
import { NodeMenu } from "./parts/nodeMenu";
import { placeholder } from "./parts/placeholder";
import { progress } from "./parts/progress";
import { reviewPane } from "./parts/review";
import { Search } from "./parts/search";
import { toolbar } from "./parts/toolbar";
import { zoomControls } from "./parts/zoom";
import { Stage } from "./stage";
import { FIRST_VIEW, theme, withData } from "./state";

/** Panning moves the camera on every frame, and saving it that often would flood the host. */
const SAVE_PAUSE_MS = 100;

let preview: ReturnType<typeof build> | undefined;

listen((message) => {
  if (message.type === "context") {
    preview ??= build({ ...message.context, server: { state: "starting", message: "" } });
    preview.stage.setContext(message.context);
  } else if (message.type === "cursor")
    void preview?.navigator.follow({ position: message.position }, message.typing);
  else if (message.type === "pythonLine") void preview?.lines.follow(message.source, message.line);
  else if (message.type === "goToSource") preview?.navigator.goToSource();
  else if (message.reason === "data" && preview && !preview.stage.context.baseline)
    void preview.stage.show(withData(preview.stage.view));
  else if (message.reason === "shapes") void preview?.stage.showAgainWhenIdle();
  else preview?.stage.showNewContent();
});

function build(context: Context) {
  const saved = loadState();
  const stage = new Stage(context, saved?.view ?? FIRST_VIEW, saved?.place);
  const navigator = new Navigator(stage, saved?.selected, saved?.detailsOpen ?? false, saved?.walked);
  const search = new Search(stage, navigator);
  const menu = new NodeMenu(stage, navigator);

  stage.viewport.canvas.ariaLabel = `${context.baseline ? "Changes in" : "Graph of"} ${context.name}. Arrow keys move between boxes.`;
  const scene = element(
    "div",
    "scene",
    stage.viewport.canvas,
    placeholder(stage),
    element("div", "corner", legend(stage), zoomControls(stage)),
    minimap(stage, navigator),
    progress(stage),
  );
  document.body.append(
    toolbar(stage, navigator, search.element),
    banners(stage, navigator),
    element(
      "main",
      {},
      context.baseline && reviewPane(stage, navigator),
      scene,
      details(stage, navigator, menu),
    ),
    announcer(navigator),
    menu.element,
  );
  listenForGestures(stage, navigator, () => search.focus());
  if (document.hasFocus()) stage.viewport.canvas.focus();

  keepState(stage, navigator);
  followTheme(stage);
  return { stage, navigator, lines: new LineSelection(stage, navigator) };
}

function keepState(stage: Stage, navigator: Navigator): void {
  const pause = new Pause(SAVE_PAUSE_MS);
  const save = () =>
    pause.run(() => {
      const { context, view, place } = stage;
      const { key: selected, detailsOpen, walked } = navigator;
      saveState({ uri: context.uri, baseline: context.baseline, view, place, selected, detailsOpen, walked });
    });
  stage.onChange(save);
  stage.viewport.onMove(save);
  navigator.onChange(save);
}

/** The server chooses the picture's colours, so a new theme needs a new picture. */
function followTheme(stage: Stage): void {
  let drawnTheme = theme();
  new MutationObserver(() => {
    if (theme() !== drawnTheme && stage.context.server.state === "ready") void stage.show();
    drawnTheme = theme();
  }).observe(document.body, { attributeFilter: ["data-vscode-theme-kind"] });
}
