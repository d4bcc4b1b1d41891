import { button, type Child, element, fill, icon } from "../dom";
import { run } from "../host";
import type { Stage } from "../stage";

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

/** The buttons that bring back a server that is missing or has failed. */
export function remedy({ context }: Stage): Child {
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
