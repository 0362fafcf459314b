import type { Caller } from "./caller";
import { OldSseCaller } from "./old-sse-caller";
import { STATELESS, StatelessCaller } from "./stateless-caller";

export const REVISIONS = ["2024-11-05", "2025-03-26", "2025-06-18", "2025-11-25", STATELESS] as const;
/** The newest revision with a handshake, and the one without. */
export const ERAS = ["2025-11-25", STATELESS] as const;

export type Revision = (typeof REVISIONS)[number];

/** The same caller as a client of that revision, on that revision's transport. */
export async function speaking(revision: Revision, caller: Caller, capabilities?: object): Promise<Caller> {
  if (revision === STATELESS) return new StatelessCaller(caller, capabilities);
  if (revision === "2024-11-05") return OldSseCaller.connect(caller, capabilities);
  return caller.session(revision, capabilities);
}
