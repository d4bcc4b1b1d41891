import type { Review, ReviewEntry } from "../../shared/protocol";
import { messageOf } from "../../shared/wording";
import { button, type Child, element, fill, iconButton, table, unbroken } from "../dom";
import { request } from "../host";
import type { Navigator } from "../navigator";
import type { Stage } from "../stage";
import { section } from "./sections";

const MARKS: Record<string, string> = { added: "+", removed: "−", changed: "~", renamed: "=", breaking: "!" };
const COLUMNS = ["", "Before", "After", ""];
const OPEN_WEIGHTS = 5;

/** In a comparison: the signature, the totals, and the changes as a list that leads into the picture. */
export function reviewPane(stage: Stage, navigator: Navigator): HTMLElement {
  const body = element("div", {}, element("p", "hint", "Summing up…"));
  const fold = element("details", { open: true }, element("summary", {}, "Review"), body);
  const pane = element("aside", { className: "details review", ariaLabel: "Review", hidden: true }, fold);
  let running = new AbortController();
  let shown = "";
  const load = async () => {
    running.abort();
    const { signal } = (running = new AbortController());
    try {
      const review = await request("review", {}, signal);
      // Opening a group draws again, and must not move the list.
      if (JSON.stringify(review) !== shown) fill(body, ...content(review, navigator));
      shown = JSON.stringify(review);
    } catch (error) {
      if (signal.aborted) return;
      fill(body, element("p", "error", messageOf(error)));
      shown = "";
    }
  };
  stage.onChange((previous) => {
    // It is there before the first picture, which is then centred in the room that it leaves.
    pane.hidden = !stage.drawing && !stage.busy;
    if (stage.drawing && stage.drawing !== previous) void load();
  });
  return pane;
}

function content(review: Review, navigator: Navigator): Child[] {
  const { signature, totals, ops, changes, weights, weightCount, header } = review;
  const list = (entries: ReviewEntry[]) =>
    element("ul", {}, ...entries.map((each) => entry(each, navigator)));
  const copy = iconButton(
    "markdown",
    "Copy as Markdown",
    () => void request("copy", { text: review.markdown }),
  );
  const rest = weights.slice(OPEN_WEIGHTS);
  return [
    element("p", "headline", element("span", {}, review.headline), copy),
    totals.length > 0 &&
      section("Signature", signature.length ? list(signature) : element("p", {}, "Unchanged")),
    totals.length > 0 && section("Summary", table(COLUMNS, totals)),
    ops.length > 0 && folded("Op counts", table(COLUMNS, ops)),
    changes.length > 0 && section("What happened", list(changes)),
    weightCount > 0 && section(`Weights (${weightCount})`, list(weights.slice(0, OPEN_WEIGHTS))),
    rest.length > 0 && folded(`The next ${rest.length}`, list(rest)),
    header.length > 0 && folded("Versions and metadata", list(header)),
  ];
}

/** Each click on an entry that repeats goes on to its next op. */
function entry({ status, text, lines, links }: ReviewEntry, navigator: Navigator): HTMLElement {
  let clicks = 0;
  const follow = () => {
    const link = links[clicks++ % links.length];
    if (link) void navigator.goTo(link.key);
  };
  const title = links.length ? button("link", follow, unbroken(text)) : unbroken(text);
  const mark = element("b", { title: status }, MARKS[status] ?? "•");
  const more = lines.map((line) => element("small", "hint", unbroken(line)));
  return element("li", `change-${status}`, mark, element("span", {}, title, ...more));
}

function folded(title: string, body: HTMLElement): HTMLElement {
  return element("details", {}, element("summary", {}, title), body);
}
