import { sentence } from "../../shared/wording";
import { button, type Child, element, fill, icon } from "../dom";
import { keepingFocus } from "../focus";
import { run } from "../host";
import type { Stage } from "../stage";
import { withOption } from "../state";

/** What stands in the picture's place while there is none. */
export function placeholder(stage: Stage): HTMLElement {
  const place = element("div", "placeholder");
  stage.onChange(() => {
    const { drawing, context } = stage;
    const ready = context.server.state === "ready";
    keepingFocus(place, () => (place.hidden = stage.busy || Boolean(drawing?.boxes.length)));
    const { include } = stage.options;
    const filter = drawing && typeof include === "string" && include;
    const emptiness = filter ? `No node's name matches the filter “${filter}”.` : "This graph has no nodes.";
    // With a picture, even an empty one, the banner has the failure.
    const failure = drawing ? undefined : stage.failure;
    fill(
      place,
      icon("type-hierarchy-sub"),
      element("h2", {}, context.name),
      element(
        "p",
        {},
        ready
          ? failure
            ? sentence(failure.data?.cause ?? failure.message)
            : emptiness
          : context.server.message,
      ),
      element(
        "div",
        "actions",
        remedy(stage),
        filter &&
          button(
            "primary",
            () => void stage.show(withOption(stage.view, "include", null), "afresh"),
            "Clear the filter",
          ),
        ready &&
          failure &&
          !failure.data?.untilChanged &&
          button("secondary", () => stage.reset(), "Try again"),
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
