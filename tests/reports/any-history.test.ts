// Random histories, after which every figure must equal the model, the rows behind it and its export.
// The figures are read with the commands that the window gives. HISTORY_SEEDS=7,8,9 chooses the histories.

import { expect, test } from "vitest";
import type {
  CallFilter,
  CallList,
  CallView,
  DateRange,
  EarningsReport,
  ExportCursor,
  ExportFormat,
  ExportPiece,
  ExportSubject,
  InflowList,
  InflowView,
} from "../../ui/src/api/generated";
import type { Tollbar } from "../support/tollbar";
import { ask, comparable, parseCsv, type Row, sum } from "./books";
import { Dice, type History, startHistory, TOOL_NAMES } from "./history";
import type { Line } from "./model";

const SEEDS = (process.env.HISTORY_SEEDS ?? "1,2").split(",");
const ROUNDS = 3;
const STEPS_PER_ROUND = 50;
const RANGES_PER_ROUND = 4;
const FILTERS_PER_RANGE = 4;
/** Short, so that pages end between all sorts of rows. */
const PAGE_ROWS = 7;
const ZONES = ["UTC", "Asia/Kolkata", "America/Los_Angeles"];
const DAY_MS = 86_400_000;
const mode = "test";

type Range = Required<Pick<DateRange, "from" | "to" | "time_zone">>;

const DAY_FORMATS = new Map(ZONES.map((timeZone) => [timeZone, new Intl.DateTimeFormat("en-CA", { timeZone })]));
const dayOf = (at: Date, zone: string) => DAY_FORMATS.get(zone)?.format(at) ?? "";

function within<T extends { at: Date }>(rows: T[], { from, to, time_zone }: Range): T[] {
  return rows.filter(({ at }) => dayOf(at, time_zone) >= from && dayOf(at, time_zone) <= to);
}

function figuresOf(lines: Line[]) {
  return {
    paid_calls: lines.filter(({ type }) => type === "call").length,
    charged_micros: sum(lines, (line) => line.charged),
    refunded_micros: sum(lines, (line) => line.refunded),
    earned_micros: sum(lines, (line) => line.earned),
    cost_micros: sum(lines, (line) => line.cost),
  };
}

/** Newest first. */
function rowsOf(lines: Line[]) {
  const refunded = new Set(lines.filter(({ type }) => type === "call_refund").map(({ sale }) => sale));
  return lines.toReversed().map(({ type, buyer, sale, ...line }) => ({
    type,
    buyer,
    name: sale?.tool ?? null,
    server: sale?.server.name ?? null,
    server_id: sale?.server.id ?? null,
    server_removed: sale?.server.isRemoved ?? false,
    charged_micros: line.charged,
    refunded_micros: line.refunded,
    earned_micros: line.earned,
    cost_micros: line.cost,
    ...(refunded.has(sale) && { refunded: true }),
  }));
}

async function listCalls(tollbar: Tollbar, filter: CallFilter): Promise<CallView[]> {
  const rows: CallView[] = [];
  let before: CallList["before"] = null;
  do {
    const list: CallList = { mode, filter, before, limit: PAGE_ROWS };
    const page = await ask(tollbar, "call_list", list);
    rows.push(...page.calls);
    before = page.next;
  } while (before !== null);
  return rows;
}

async function listPayments(tollbar: Tollbar, { range = {}, as_of }: CallFilter): Promise<InflowView[]> {
  const rows: InflowView[] = [];
  let before: number | null = null;
  do {
    const list: InflowList = { mode, range, as_of, rail: null, before, limit: PAGE_ROWS };
    const page = await ask(tollbar, "inflow_list", list);
    rows.push(...page.inflows);
    before = page.next;
  } while (before !== null);
  return rows;
}

async function exportText(tollbar: Tollbar, subject: ExportSubject, format: ExportFormat, filter: CallFilter) {
  let text = "";
  let after: ExportCursor | null = null;
  do {
    const wanted: ExportPiece = { export: { mode, subject, format, filter }, after };
    const piece = await ask(tollbar, "export_piece", wanted);
    text += piece.text;
    after = piece.next;
  } while (after !== null);
  return text;
}

async function exported(tollbar: Tollbar, subject: ExportSubject, filter: CallFilter): Promise<Row[]> {
  return JSON.parse(await exportText(tollbar, subject, "json", filter));
}

/** The list and the export of one filter both hold these lines, on their days. */
async function checkRows({ tollbar }: History, filter: CallFilter & { range: Range }, lines: Line[]) {
  const what = JSON.stringify(filter);
  const [listed, file] = [await listCalls(tollbar, filter), await exported(tollbar, "calls", filter)];
  const earned = (rows: (Row | CallView)[]) => sum(rows, (row) => row.earned_micros);
  expect([earned(listed), earned(file)], what).toEqual(Array(2).fill(figuresOf(lines).earned_micros));
  expect(listed, what).toMatchObject(rowsOf(lines));
  expect(file, what).toMatchObject(rowsOf(lines));
  const expected = lines.toReversed().map(({ sale, at }) => [sale?.id ?? null, dayOf(at, filter.range.time_zone)]);
  expect(
    file.map(({ call_id, time }) => [call_id, `${time}`.slice(0, 10)]),
    what,
  ).toEqual(expected);
}

/** Each row of a breakdown has the figures of its lines, and no line is left without a row. */
function checkBreakdown<Entry>(
  entries: Entry[],
  lines: Line[],
  figures: (entry: Entry) => object,
  owns: (entry: Entry, line: Line) => boolean,
) {
  const owned = entries.map((entry) => lines.filter((line) => owns(entry, line)));
  expect(entries.map(figures)).toMatchObject(owned.map(figuresOf));
  expect(owned.flat()).toHaveLength(lines.length);
}

async function checkReport(history: History, range: Range): Promise<EarningsReport> {
  const { tollbar, model, servers } = history;
  const [lines, movements] = [within(model.lines, range), within(model.movements, range)];
  const report = await ask(tollbar, "earnings_report", { mode, range });
  const filter = { range, as_of: report.as_of };
  expect(report.total.earned_micros).toBe(figuresOf(lines).earned_micros);
  await checkRows(history, filter, lines);
  expect(report.total).toMatchObject(figuresOf(lines));

  const sold = lines.filter(({ sale }) => sale);
  const figures = (entry: { figures: object }) => entry.figures;
  checkBreakdown(report.servers, sold, figures, ({ server_id }, { sale }) => sale?.server.id === server_id);
  checkBreakdown(
    report.items,
    sold,
    figures,
    ({ server_id, name }, { sale }) => sale?.server.id === server_id && sale.tool === name,
  );
  expect(report.adjustments_micros).toBe(sum(lines, (line) => (line.sale ? 0 : line.earned)));
  for (const { server_id, server_removed } of report.servers) {
    expect(server_removed).toBe(servers.find(({ id }) => id === server_id)?.isRemoved ?? false);
  }
  checkBreakdown(report.buckets, lines, figures, (bucket, { at }) => {
    return report.buckets.findLast(({ start_ms }) => start_ms <= +at) === bucket;
  });
  for (const { series_micros, figures } of report.buckets) {
    expect(sum(series_micros, (amount) => amount)).toBe(figures.earned_micros);
  }
  const byBuyer = await ask(tollbar, "buyer_report", { mode, range });
  checkBreakdown(
    byBuyer.buyers,
    lines,
    (buyer) => buyer,
    ({ buyer }, line) => line.buyer === buyer,
  );
  expect(byBuyer.total).toEqual(figuresOf(lines));

  const received = sum(movements, ({ amount }) => amount);
  const payments = movements.toReversed().map(({ buyer, amount }) => ({ buyer, amount_micros: amount }));
  expect([report.received_micros, sum(report.rails, (rail) => rail.received_micros)]).toEqual([received, received]);
  expect(await listPayments(tollbar, filter)).toMatchObject(payments);
  expect(await exported(tollbar, "payments", filter)).toMatchObject(payments);

  const statement = await exported(tollbar, "statement", { range });
  const earnedIn = (...kinds: string[]) =>
    sum(statement, (row) => (kinds.includes(`${row.line}`) ? row.earned_micros : 0));
  expect([earnedIn("total"), earnedIn("tool", "adjustments")]).toEqual(Array(2).fill(report.total.earned_micros));
  return report;
}

async function checkFilter(history: History, range: Range, dice: Dice) {
  const orAny = <T>(choices: T[]) => (dice.below(2) ? dice.pick(choices) : undefined);
  const [server, tool, buyer] = [orAny(history.servers), orAny(TOOL_NAMES), orAny(history.buyers)];
  const lines = within(history.model.lines, range).filter(
    (line) =>
      (!server || line.sale?.server === server) &&
      (!tool || line.sale?.tool === tool) &&
      (!buyer || line.buyer === buyer),
  );
  // A name must mean the server that has it now.
  const byName = server && !server.isRemoved && dice.below(2) === 0;
  const item = tool ? { kind: "tool" as const, name: tool } : undefined;
  await checkRows(history, { range, server: byName ? server.name : server?.id, item, buyer }, lines);
}

async function checkBuyers({ tollbar, model }: History) {
  const purses = [...model.purses];
  const debtors = await ask(tollbar, "buyer_list", { mode, in_debt: true });
  const owed = purses.filter(([, { paid }]) => paid < 0);
  expect(debtors.map(({ id }) => id).sort()).toEqual(owed.map(([buyer]) => buyer).sort());
  expect((await ask(tollbar, "earnings", { mode })).debt_micros).toBe(sum(owed, ([, { paid }]) => -paid));
  for (const [buyer, { paid, gift }] of purses) {
    const { charged_micros, refunded_micros } = figuresOf(model.lines.filter((line) => line.buyer === buyer));
    expect(await ask(tollbar, "buyer_show", { mode, buyer })).toMatchObject({
      balance_micros: paid + gift,
      gifted_micros: gift,
      spent_micros: charged_micros - refunded_micros,
    });
  }
}

test.for(SEEDS)("in history %s, totals, breakdowns, rows and exports agree for any range and filter", async (seed) => {
  const [trade, questions] = [new Dice(`trade ${seed}`), new Dice(`questions ${seed}`)];
  const history = await startHistory(trade);
  const { tollbar, clock, model } = history;
  const firstMs = +clock.now();
  const allDays = {
    from: dayOf(clock.now(), "UTC"),
    to: dayOf(new Date(firstMs + 90 * DAY_MS), "UTC"),
    time_zone: "UTC",
  };
  const earlier: { filter: CallFilter & { range: Range }; lines: Line[]; movements: number }[] = [];

  function anyRange(): Range {
    const time_zone = questions.pick(ZONES) ?? "UTC";
    const anyDay = () => dayOf(new Date(firstMs + questions.below(+clock.now() - firstMs + DAY_MS)), time_zone);
    const [from = "", to = ""] = [anyDay(), anyDay()].sort();
    return { from, to, time_zone };
  }

  for (let round = 0; round < ROUNDS; round++) {
    await history.play(STEPS_PER_ROUND);
    const { as_of } = await checkReport(history, allDays);
    earlier.push({ filter: { range: allDays, as_of }, lines: [...model.lines], movements: model.movements.length });
    for (const range of Array.from({ length: RANGES_PER_ROUND }, anyRange)) {
      await checkReport(history, range);
      for (let filter = 0; filter < FILTERS_PER_RANGE; filter++) await checkFilter(history, range, questions);
    }
    await checkBuyers(history);
  }

  // A pane that was opened earlier lists and exports what it counted then.
  for (const { filter, lines, movements } of earlier) {
    await checkRows(history, filter, lines);
    expect(await exported(tollbar, "payments", filter)).toHaveLength(movements);
    for (const buyer of history.buyers) {
      const own = lines.filter((line) => line.buyer === buyer);
      await checkRows(history, { ...filter, buyer }, own);
    }
  }
  // An id that looks like a number gets an apostrophe in CSV.
  const csv = parseCsv(await exportText(tollbar, "calls", "csv", {})).map((row) => ({ ...row, server_id: "" }));
  const json = (await exported(tollbar, "calls", {})).map((row) => ({ ...row, server_id: "" }));
  expect(csv.map(comparable)).toEqual(json.map(comparable));
  await tollbar.run("audit");

  if (!process.env.HISTORY_SEEDS) {
    expect(new Set(model.lines.map(({ type }) => type)).size, "the history has each type of row").toBe(4);
    expect(model.lines.some(({ sale }) => sale?.server.isRemoved)).toBe(true);
  }
});
