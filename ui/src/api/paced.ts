/**
 * Returns a trigger that runs `task` at once, then rests. Triggers that arrive while it runs or rests
 * fold into one more run, so a flood costs little and the last trigger is never lost.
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
        await task();
        await new Promise((rested) => setTimeout(rested, restMs));
      }
    } finally {
      busy = false;
    }
  };
}
