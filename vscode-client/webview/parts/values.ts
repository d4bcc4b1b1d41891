import { extent, messageOf } from "../../shared/wording";
import { button, element, fill, table, unbroken } from "../dom";
import { request } from "../host";

/** A weight's first values. They are read on request, and from then on with each new picture. */
export class FirstValues {
  readonly element = element("div", { className: "values", tabIndex: -1 });
  private key?: string;
  private reading?: AbortController;

  show(key: string | undefined): void {
    const isAskedFor = key === this.key && this.reading !== undefined;
    this.reading?.abort();
    this.reading = undefined;
    this.key = key;
    if (key === undefined) return;
    if (isAskedFor) void this.read(key);
    else
      fill(
        this.element,
        button("link", () => void this.read(key), "Read the first values"),
      );
  }

  private async read(key: string): Promise<void> {
    const { signal } = (this.reading = new AbortController());
    try {
      const { values, dequantized, total } = await request("readValues", { key }, signal);
      const shown = dequantized
        ? table(
            ["Stored", "Dequantized"],
            values.map((value, index) => [value, dequantized[index]]),
          )
        : element("code", {}, unbroken(values.join(", ")));
      fill(this.element, shown, element("small", {}, extent(values.length, total, "value")));
    } catch (error) {
      if (!signal.aborted) fill(this.element, element("p", "error", messageOf(error)));
    }
  }
}
