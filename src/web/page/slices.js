// Runs long work between the browser's frames.

const SLICE_MS = 12;

/** Unlike a timer, a message is not slowed in a background tab. */
export function nextTask() {
  return new Promise((resolve) => {
    const { port1, port2 } = new MessageChannel();
    port1.onmessage = () => resolve(port1.close());
    port2.postMessage(null);
  });
}

/**
 * @template T
 * @param {Generator<number, T>} work yields the share done
 * @param {AbortSignal} signal
 * @param {(share: number) => void} onProgress
 * @returns {Promise<T | null>} null if it was aborted
 */
export async function inSlices(work, signal, onProgress) {
  for (;;) {
    await nextTask();
    if (signal.aborted) return null;
    const until = performance.now() + SLICE_MS;
    let next = work.next();
    while (!next.done && performance.now() < until) next = work.next();
    if (next.done) return next.value;
    onProgress(next.value);
  }
}
