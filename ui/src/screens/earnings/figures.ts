// What is worked out from a report's counts. Amounts of money come from the engine as they are.

import type { Figures } from "../../api/generated";
import { formatLatency, NONE, plural, share } from "../../format/count";
import { formatMoney } from "../../format/money";

const SLOWEST_BOUND_MS = 10_000;
/** The rails that are not named after a company. */
const RAILS: Record<string, string> = {
  wallet: "Agent wallets",
  custom: "Custom provider",
  test: "Test checkout",
};

/** `4 paid calls, less $0.25 refunded`. */
export function describeSales({ paid_calls, refunded_micros }: Figures): string {
  const calls = plural(paid_calls, "paid call");
  return refunded_micros > 0 ? `${calls}, less ${formatMoney(refunded_micros)} refunded` : calls;
}

export function errorRate({ paid_calls, free_calls, failed_calls }: Figures): number | null {
  const calls = paid_calls + free_calls + failed_calls;
  return calls > 0 ? share(failed_calls, calls) : null;
}

export function conversion({ payments, offers }: Figures): number | null {
  return offers > 0 ? share(payments, offers) : null;
}

export function meanMs({ latency }: Figures): number | null {
  return latency?.mean_ms ?? null;
}

/** The ledger counts calls between bounds, so a percentile is known only as a bound. */
export function formatBound({ latency }: Figures, percentile: "half_within_ms" | "most_within_ms"): string {
  if (!latency) return NONE;
  const boundMs = latency[percentile];
  return boundMs === null ? `> ${formatLatency(SLOWEST_BOUND_MS)}` : `≤ ${formatLatency(boundMs)}`;
}

export function railName(rail: string): string {
  return RAILS[rail] ?? rail.charAt(0).toUpperCase() + rail.slice(1);
}
