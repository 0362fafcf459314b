// What a figure opens: how it comes about, and which records lie behind it.

import type { BuyerFigures, CallFilter, EarningsReport, Figures, RailFigures } from "../../../api/generated";
import { formatCount, formatLatency, formatRate } from "../../../format/count";
import { shortenId } from "../../../format/id";
import { formatMoney } from "../../../format/money";
import { navigate, openBuyer } from "../../../state/route";
import { errorRate, meanMs, railName } from "../figures";
import type { Days } from "../range/ranges";

export type Fact = { label: string; value: string; open?: () => void };

export type Drill = {
  title: string;
  subject: "calls" | "payments";
  days: Days;
  filter: Omit<CallFilter, "range">;
  facts: Fact[];
  /** Why the records may not add up to the figure. */
  note?: string;
};

export type OnDrill = (drill: Drill) => void;
export type Scope = Pick<CallFilter, "server" | "item">;

const money = (label: string, micros: number): Fact => ({ label, value: formatMoney(micros) });
const count = (label: string, count: number): Fact => ({ label, value: formatCount(count) });

/** Only paid calls are on file. The latest of the others are in the feed. */
export function openFeed(outcome: "failed" | "free" | "payment_required", scope: Scope = {}): void {
  navigate({ screen: "feed", outcome, ...scope });
}

export function callsDrill(title: string, days: Days, figures: Figures, scope: Scope = {}): Drill {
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

export function buyerDrill(days: Days, { buyer, label, ...figures }: BuyerFigures): Drill {
  const facts = [
    money("Earned", figures.earned_micros),
    count("Paid calls", figures.paid_calls),
    money("Charged", figures.charged_micros),
    money("Costs", figures.cost_micros),
    { label: "Buyer", value: "Open", open: () => openBuyer(buyer) },
  ];
  return { title: shortenId(label ?? buyer), subject: "calls", days, filter: { buyer }, facts };
}

export function receivedDrill(report: EarningsReport): Drill {
  const facts = [money("Received", report.received_micros), money("Fees", report.fees_micros)];
  return { title: "Received", subject: "payments", days: report, filter: {}, facts };
}

export function railDrill(days: Days, { rail, ...figures }: RailFigures): Drill {
  const facts = [
    money("Received", figures.received_micros),
    count("Payments", figures.payments),
    money("Refunded", figures.refunded_micros),
    money("Fees", figures.fees_micros),
  ];
  return { title: railName(rail), subject: "payments", days, filter: { rail }, facts };
}

export function filterOf({ filter, days: { from, to } }: Pick<Drill, "filter" | "days">) {
  return { ...filter, range: { from, to } };
}
