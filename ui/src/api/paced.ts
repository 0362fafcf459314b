const LONGEST_EXTRA_REST_MS = 1000;

/**
 * Returns a trigger that runs `task` at once, then rests. Triggers that arrive while it runs or rests
 * fold into one more run, so a flood costs little and the last trigger is never lost. A task that
 * was slow rests for twice as long as it took, which leaves a busy window time for clicks.
 */
export function paced(task: () => Promise<void>, restMs: number): () => Promise<void> {
  let busy = false;
  let wanted = false;
  return async () => {
    wanted = true;
    if (busy) return;
    busy = true;
    try {
      while (wanted) {
        wanted = false;
        const startedMs = performance.now();
        await task();
        const earnedMs = Math.min(2 * (performance.now() - startedMs), LONGEST_EXTRA_REST_MS);
        await new Promise((rested) => setTimeout(rested, Math.max(restMs, earnedMs)));
      }
    } finally {
      busy = false;
    }
  };
}
