import type { FeedRow } from "../../api/generated";

export const ROW_PX = 30;

/** The name that the owner gave the buyer, or else the wallet that paid, or else the buyer's id. */
export function buyerOf({ buyer, buyer_id, wallet }: FeedRow): string | null {
  const label = buyer === buyer_id ? null : buyer;
  return label ?? wallet?.payer ?? buyer;
}

export function isRefunded(call: FeedRow): boolean {
  return call.refunded_at_ms !== null;
}

/** Whether the ledger has the row too, so that it outlives the feed's memory. */
export function isStored({ outcome }: FeedRow): boolean {
  return outcome === "paid" || outcome === "refund";
}

/** How many calls these rows stand for. */
export function callsIn(rows: FeedRow[]): number {
  return rows.reduce((calls, row) => calls + row.repeats, 0);
}

/** The rows on either side of `call`, which may itself have left the list. */
export function neighbours(calls: FeedRow[], call: FeedRow): { newer?: FeedRow; older?: FeedRow } {
  const at = calls.findIndex(({ id }) => id === call.id);
  if (at >= 0) return { newer: calls[at - 1], older: calls[at + 1] };
  const isNewer = (other: FeedRow) => (call.on_file || other.on_file ? other.at_ms > call.at_ms : other.seq > call.seq);
  return { newer: calls.findLast(isNewer), older: calls.find((other) => !isNewer(other)) };
}

export function isToday(atMs: number): boolean {
  return new Date(atMs).toDateString() === new Date().toDateString();
}
