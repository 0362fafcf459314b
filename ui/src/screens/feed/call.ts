import type { CallCursor, FeedRow } from "../../api/generated";
import type { SoldRow } from "../../components/CallRow";

export const ROW_PX = 30;

/** A row of the list. It has `filed` if it came from the ledger, and then its `id` is negative. */
export type Call = FeedRow & { filed?: SoldRow };

/** The name that the owner gave the buyer, or else the wallet that paid, or else the buyer's id. */
export function buyerOf({ buyer, buyer_id, wallet }: FeedRow): string | null {
  const label = buyer === buyer_id ? null : buyer;
  return label ?? wallet?.payer ?? buyer;
}

export function isRefunded(call: Call): boolean {
  return call.refunded_at_ms !== null || call.filed?.refunded === true;
}

/** Where a list of the calls on file starts. The feed marks a refunded call, so it leaves the refunds' own rows out. */
export function callsBefore(id: number): CallCursor {
  return { call: id, adjustment: 0 };
}

export function callOnFile(filed: SoldRow): Call {
  const { id, at_ms, server, server_id, server_removed, kind, name, paid_by, duration_ms } = filed;
  return {
    filed,
    id: -id,
    seq: 0,
    repeats: 1,
    outcome: "paid",
    at_ms,
    server,
    server_id,
    server_removed,
    kind,
    name,
    paid_by,
    duration_ms,
    buyer: filed.buyer_label ?? filed.buyer,
    buyer_id: filed.buyer,
    amount_micros: filed.charged_micros,
    call_id: id,
    refunded_at_ms: null,
    wallet: null,
    reason: null,
  };
}

/** How many calls these rows stand for. */
export function callsIn(rows: FeedRow[]): number {
  return rows.reduce((calls, row) => calls + row.repeats, 0);
}

/** The rows on either side of `call`, which may itself have left the list. */
export function neighbours(calls: Call[], call: Call): { newer?: Call; older?: Call } {
  const at = calls.findIndex(({ id }) => id === call.id);
  if (at >= 0) return { newer: calls[at - 1], older: calls[at + 1] };
  const isNewer = (other: Call) => (call.filed || other.filed ? other.at_ms > call.at_ms : other.seq > call.seq);
  return { newer: calls.findLast(isNewer), older: calls.find((other) => !isNewer(other)) };
}

export function isToday(atMs: number): boolean {
  return new Date(atMs).toDateString() === new Date().toDateString();
}
