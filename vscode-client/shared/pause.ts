/** Runs only the last of a burst of actions, once no other has come for a while. */
export class Pause {
  private timer?: ReturnType<typeof setTimeout>;

  constructor(private readonly milliseconds: number) {}

  run(action: () => unknown): void {
    this.cancel();
    this.timer = setTimeout(action, this.milliseconds);
  }

  cancel(): void {
    clearTimeout(this.timer);
  }
}
