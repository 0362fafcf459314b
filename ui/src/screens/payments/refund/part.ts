import { formatMoney } from "../../../format/money";

const CENTS = /^\$?\s*(?=[.,]?\d)(\d{0,9})(?:[.,](\d{0,2}))?$/;
const MICROS_PER_CENT = 10_000;

/** The part of a payment that was typed, in whole cents as cards need, or why it cannot be refunded. */
export function readPart(text: string, mostMicros: number): { micros?: number; problem?: string } {
  const [matched, dollars, cents = ""] = CENTS.exec(text.trim()) ?? [];
  if (!matched) return { problem: "Type dollars and cents, such as 2.50." };
  const micros = Number(`${dollars}${cents.padEnd(2, "0")}`) * MICROS_PER_CENT;
  if (micros === 0) return { problem: "The least is $0.01." };
  if (micros > mostMicros) return { problem: `Only ${formatMoney(mostMicros)} is left to refund.` };
  return { micros };
}
