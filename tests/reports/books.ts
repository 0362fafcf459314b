import { parse } from "csv-parse/sync";
import type { Commands, EarningsReport } from "../../ui/src/api/generated";
import { control } from "../support/control";
import type { Tollbar } from "../support/tollbar";

export type Row = Record<string, string | number | boolean | null>;
type Subject = "calls" | "payments" | "statement";

export const parseCsv = (text: string | Buffer): Record<string, string>[] => parse(text, { columns: true, bom: true });

export function sum<T>(rows: T[], amount: (row: T) => unknown): number {
  return rows.reduce((total, row) => total + Number(amount(row)), 0);
}

/** A CSV row and its JSON twin come out alike, unless a text was guarded against spreadsheets. */
export function comparable(row: Row): Record<string, string> {
  const cells = Object.entries(row).map(([column, cell]) =>
    column.endsWith("_usd")
      ? [column.replace(/_usd$/, "_micros"), cell === "" ? "" : `${Math.round(Number(cell) * 1e6)}`]
      : [column, `${cell ?? ""}`],
  );
  return Object.fromEntries(cells);
}

/** Gives a command as the window does. It must succeed. */
export async function ask<C extends keyof Commands>(tollbar: Tollbar, command: C, input: Commands[C]["input"]) {
  const { Ok, Err } = await control(tollbar, command, input as Parameters<typeof control<C>>[2]);
  if (Err) throw new Error(`${command} failed: ${Err.message}`);
  return Ok as Commands[C]["output"];
}

export function booksOf(tollbar: Tollbar) {
  return {
    report: (...flags: string[]) => tollbar.json<EarningsReport>("earnings", "--by", "tool", ...flags),
    json: (subject: Subject, ...flags: string[]) => tollbar.json<Row[]>("export", subject, ...flags),
    csv: async (subject: Subject, ...flags: string[]) => parseCsv(await tollbar.run("export", subject, ...flags)),
  };
}
