import type { ServerState } from "../api/generated";
import styles from "./ServerState.module.css";

export const STATE_WORDS: Record<ServerState, string> = {
  stopped: "Stopped",
  starting: "Starting",
  running: "Running",
  crashed: "Crashed",
};

/** Each state has its own shape as well as its own colour. */
export function StateMark({ state }: { state: ServerState }) {
  return <span className={styles.mark} data-state={state} aria-hidden />;
}
