/** A server that dies this often within the window is left stopped, so that one file cannot cause a loop. */
const MOST_CRASHES = 5;
const WINDOW_MS = 3 * 60_000;

export class Crashes {
  private times: number[] = [];

  /** Notes one, and says whether to start the server again. */
  note(now: number): boolean {
    this.times = [...this.times.filter((time) => now - time < WINDOW_MS), now];
    return this.times.length < MOST_CRASHES;
  }
}
