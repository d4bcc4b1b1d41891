import {
  type Action,
  CANCELLED,
  type Failure,
  type Method,
  type Range,
  type Requests,
  type ToHost,
  type ToWebview,
} from "../shared/protocol";
import type { SavedState } from "./state";

interface Waiting {
  resolve(result: unknown): void;
  reject(error: RequestFailed): void;
  onProgress?: (percentage: number) => void;
}

const api = acquireVsCodeApi<SavedState>();
const pending = new Map<number, Waiting>();
let lastId = 0;

export class RequestFailed extends Error {
  constructor(
    readonly code: number,
    message: string,
    readonly data?: Failure["data"],
  ) {
    super(message);
  }
}

export function request<M extends Method>(
  method: M,
  params: Requests[M]["params"],
  signal?: AbortSignal,
  onProgress?: Waiting["onProgress"],
): Promise<Requests[M]["result"]> {
  const id = ++lastId;
  return new Promise((resolve, reject) => {
    pending.set(id, { resolve, reject, onProgress });
    post({ type: "request", id, method, params });
    signal?.addEventListener("abort", () => {
      if (!pending.delete(id)) return;
      post({ type: "cancel", id });
      reject(new RequestFailed(CANCELLED, "Cancelled"));
    });
  });
}

export function listen(onMessage: (message: Exclude<ToWebview, { id: number }>) => void): void {
  window.addEventListener("message", ({ data }: MessageEvent<ToWebview>) => {
    if (data.type === "progress") {
      pending.get(data.id)?.onProgress?.(data.percentage);
      return;
    }
    if (data.type !== "response") {
      onMessage(data);
      return;
    }
    const waiting = pending.get(data.id);
    pending.delete(data.id);
    if (data.error) waiting?.reject(new RequestFailed(data.error.code, data.error.message, data.error.data));
    else waiting?.resolve(data.result);
  });
  post({ type: "loaded" });
}

export function showSource(range: Range, takeFocus: boolean): void {
  post({ type: "showSource", range, takeFocus });
}

export function run(action: Action): void {
  post({ type: "run", action });
}

export function loadState(): SavedState | undefined {
  return api.getState();
}

export function saveState(state: SavedState): void {
  api.setState(state);
}

function post(message: ToHost): void {
  api.postMessage(message);
}
