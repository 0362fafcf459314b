// What a figure opens: how it comes about, and which records lie behind it.

import type {
  AsOf,
  BuyerFigures,
  CallFilter,
  EarningsReport,
  Figures,
  RailFigures,
  Sales,
} from "../../../api/generated";
import { formatCount, formatLatency, formatRate } from "../../../format/count";
import { shortenId } from "../../../format/id";
import { formatMoney } from "../../../format/money";
import { navigate, openBuyer } from "../../../state/route";
import { errorRate, meanMs, railName } from "../figures";
import type { Days } from "../range/ranges";

export type Fact = { label: string; value: string; open?: () => void };

/** Some days, as the ledger stood when their figures were read. */
export type Period = Days & { as_of: AsOf };

export type Drill = {
  title: string;
  subject: "calls" | "payments";
  days: Period;
  filter: Omit<CallFilter, "range" | "as_of">;
  facts: Fact[];
  /** Why the records may not add up to the figure. */
  note?: string;
};

export type OnDrill = (drill: Drill) => void;
export type Scope = Pick<CallFilter, "server" | "item">;

const money = (label: string, micros: number): Fact => ({ label, value: formatMoney(micros) });
const count = (label: string, count: number): Fact => ({ label, value: formatCount(count) });

/** A fact only if there were any. */
const refunds = ({ refunded_micros }: Sales): Fact[] =>
  refunded_micros > 0 ? [money("Refunded", refunded_micros)] : [];

/** Only paid calls are on file. The latest of the others are in the feed. */
export function openFeed(outcome: "failed" | "free" | "payment_required", scope: Scope = {}): void {
  navigate({ screen: "feed", outcome, ...scope });
}

export function callsDrill(title: string, days: Period, figures: Figures, scope: Scope = {}): Drill {
  const inFeed = (label: string, calls: number, outcome: Parameters<typeof openFeed>[0]): Fact => ({
    ...count(label, calls),
    open: calls > 0 ? () => openFeed(outcome, scope) : undefined,
  });
  const facts = [
    money("Earned", figures.earned_micros),
    count("Paid calls", figures.paid_calls),
    money("Charged", figures.charged_micros),
    inFeed("Free", figures.free_calls, "free"),
    money("Costs", figures.cost_micros),
    inFeed("Failed", figures.failed_calls, "failed"),
    { label: "Latency", value: formatLatency(meanMs(figures)) },
    { label: "Error rate", value: formatRate(errorRate(figures)) },
    ...refunds(figures),
  ];
  const note =
    figures.charged_micros === figures.earned_micros
      ? undefined
      : "Earned differs from charged by gifted credit and refunds.";
  return { title, subject: "calls", days, filter: scope, facts, note };
}

export function profitDrill(report: EarningsReport): Drill {
  const { earned_micros, cost_micros, free_cost_micros } = report.total;
  const facts = [
    money("Earned", earned_micros),
    money("Costs", cost_micros),
    money("Fees", report.fees_micros),
    money("Profit", report.profit_micros),
  ];
  const note =
    free_cost_micros > 0
      ? `${formatMoney(free_cost_micros)} of the costs went to free calls, which are not listed.`
      : undefined;
  return { title: "Profit", subject: "calls", days: report, filter: {}, facts, note };
}

export function salesDrill(days: Period, figures: Sales): Drill {
  const facts = [
    money("Earned", figures.earned_micros),
    count("Paid calls", figures.paid_calls),
    money("Charged", figures.charged_micros),
    money("Costs", figures.cost_micros),
    ...refunds(figures),
  ];
  return { title: "All buyers", subject: "calls", days, filter: {}, facts };
}

export function buyerDrill(days: Period, { buyer, label, ...figures }: BuyerFigures): Drill {
  const drill = salesDrill(days, figures);
  const facts = [...drill.facts, { label: "Buyer", value: "Open", open: () => openBuyer(buyer) }];
  return { ...drill, title: shortenId(label ?? buyer), filter: { buyer }, facts };
}

export function receivedDrill(report: EarningsReport): Drill {
  const facts = [money("Received", report.received_micros), money("Fees", report.fees_micros)];
  return { title: "Received", subject: "payments", days: report, filter: {}, facts };
}

export function railDrill(days: Period, { rail, ...figures }: RailFigures): Drill {
  const facts = [
    money("Received", figures.received_micros),
    count("Payments", figures.payments),
    money("Refunded", figures.refunded_micros),
    money("Fees", figures.fees_micros),
  ];
  return { title: railName(rail), subject: "payments", days, filter: { rail }, facts };
}

/** The list and the export both use this, so they hold the rows that the figures counted. */
export function filterOf({ filter, days: { from, to, as_of } }: Drill) {
  return { ...filter, range: { from, to }, as_of };
}
