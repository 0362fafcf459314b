import type { Figures, RailFigures, Sales } from "../../../api/generated";
import { formatCount, formatLatency, formatRate } from "../../../format/count";
import { formatMoney } from "../../../format/money";
import { conversion, errorRate, formatBound, meanMs } from "../figures";
import type { Column } from "./FigureTable";

type Look = Pick<Column<unknown>, "hint" | "strong" | "optional">;

function shownAs<Value extends number | null>(format: (value: Value) => string, isMoney = false) {
  return <Of>(heading: string, value: (of: Of) => Value, look?: Look): Column<Of> => ({
    heading,
    value,
    isMoney,
    text: (of) => format(value(of)),
    ...look,
  });
}

const [money, count] = [shownAs(formatMoney, true), shownAs(formatCount)];
const [rate, latency] = [shownAs(formatRate), shownAs(formatLatency)];

const PAID_CALLS = count<Sales>("Paid calls", (of) => of.paid_calls);
const CHARGED = money<Sales>("Charged", (of) => of.charged_micros, {
  hint: "Everything billed, gifted credit included",
  optional: true,
});
const REFUNDED = money<Sales>("Refunded", (of) => of.refunded_micros, {
  hint: "Calls that you refunded in this period",
  optional: true,
});
const EARNED = money<Sales>("Earned", (of) => of.earned_micros, { strong: true });
const COSTS = money<Sales>("Costs", (of) => of.cost_micros, { optional: true });
const AFTER_COSTS = money<Figures>("After costs", (of) => of.after_costs_micros, { optional: true });

const refundColumns = (total: Sales) => (total.refunded_micros > 0 ? [REFUNDED] : []);

/** What was charged gets a column only where it is not simply what was earned. */
export function salesColumns(total: Figures): Column<Figures>[] {
  const charged = total.charged_micros === total.earned_micros ? [] : [CHARGED];
  return [PAID_CALLS, ...charged, ...refundColumns(total), EARNED, COSTS, AFTER_COSTS];
}

export function buyerColumns(total: Sales): Column<Sales>[] {
  return [PAID_CALLS, CHARGED, ...refundColumns(total), EARNED, COSTS];
}

export const RAIL_COLUMNS: Column<RailFigures>[] = [
  count("Payments", (of) => of.payments),
  money("Received", (of) => of.received_micros, { hint: "Less refunds", strong: true }),
  money("Refunded", (of) => of.refunded_micros, { optional: true }),
  money("Fees", (of) => of.fees_micros, { optional: true }),
];

export const OFFERS = count<Figures>("402 sent", (of) => of.offers);
export const OPENED = count<Figures>("Link opened", (of) => of.links_opened, { optional: true });
export const FAILED = count<Figures>("Failed", (of) => of.failed_calls, { optional: true });
export const ERROR_RATE = rate("Error rate", errorRate, { hint: "Of paid, free and failed calls", strong: true });

export const FUNNEL_COLUMNS: Column<Figures>[] = [
  OFFERS,
  OPENED,
  count("Paid", (of) => of.payments, { hint: "Payments at those links, or by wallet", optional: true }),
  rate("Conversion", conversion, { strong: true }),
];

function percentile(heading: string, bound: "half_within_ms" | "most_within_ms"): Column<Figures> {
  return {
    heading,
    value: ({ latency }) => latency && (latency[bound] ?? Number.MAX_SAFE_INTEGER),
    text: (of) => formatBound(of, bound),
    optional: true,
  };
}

export const HEALTH_COLUMNS: Column<Figures>[] = [
  FAILED,
  ERROR_RATE,
  latency("Mean", meanMs, { hint: "How long the server took" }),
  percentile("Median", "half_within_ms"),
  percentile("95%", "most_within_ms"),
];
