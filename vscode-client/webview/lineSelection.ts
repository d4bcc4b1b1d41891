import { request } from "./host";
import type { Navigator } from "./navigator";
import type { Stage } from "./stage";

/** Selects the first box that a line of Python made, and marks all the others. */
export class LineSelection {
  private paths: string[][] = [];
  /** What the line has selected. Its marks end when the user selects something else. */
  private selected?: string;
  private lookUp = new AbortController();

  constructor(
    private readonly stage: Stage,
    private readonly navigator: Navigator,
  ) {
    stage.onChange(() => this.mark());
    navigator.onChange(() => this.mark());
  }

  async follow(source: string, line: number): Promise<void> {
    const { stage, navigator } = this;
    this.lookUp.abort();
    const { signal } = (this.lookUp = new AbortController());
    const params = { source, line, options: stage.options };
    const found = await request("locateLine", params, signal).catch(() => null);
    if (signal.aborted) return;
    this.paths = found?.paths ?? [];
    if (found) {
      this.selected = found.paths[0]?.at(-1) ?? found.key;
      await navigator.follow({ key: this.selected });
    } else if (this.selected !== undefined && navigator.key === this.selected) navigator.clear();
  }

  /** A box that is not on show is stood for by the closed group that it lies in. */
  private mark(): void {
    const { drawing } = this.stage;
    const paths = this.navigator.key === this.selected ? this.paths : [];
    const boxes = paths.flatMap((path) => {
      const key = path.findLast((one) => drawing?.find(one));
      const box = drawing?.find(key);
      return box && (key === path.at(-1) || !box.open) ? [box] : [];
    });
    drawing?.markLine(boxes);
  }
}
