import { formatMoney } from "../format/money";

export function decimalsOf(micros: number | null): number {
  return formatMoney(micros ?? 0).replace(/.*\./, "").length;
}

/** The padding stands for missing decimals, which lines a column of amounts up on their points. */
export function AlignedMoney({ micros, decimals }: { micros: number; decimals: number }) {
  return <span style={{ paddingRight: `${decimals - decimalsOf(micros)}ch` }}>{formatMoney(micros)}</span>;
}
