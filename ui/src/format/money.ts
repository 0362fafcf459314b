const DECIMALS = 6;

/** Millionths of a dollar as `$1,048.40` or `$0.002`. It moves digits about, so nothing is ever rounded. */
export function formatMoney(micros: number): string {
  const digits = String(micros)
    .replace("-", "")
    .padStart(DECIMALS + 1, "0");
  const dollars = digits.slice(0, -DECIMALS).replace(/\B(?=(\d{3})+$)/g, ",");
  const fraction = digits.slice(-DECIMALS).replace(/0+$/, "").padEnd(2, "0");
  return `${micros < 0 ? "−" : ""}$${dollars}.${fraction}`;
}

export function isDollars(currency: string): boolean {
  return currency.toUpperCase() === "USD";
}

/** `$5.00` or `5.00 EUR`. */
export function formatMoneyIn(currency: string, micros: number): string {
  const dollars = formatMoney(micros);
  return isDollars(currency) ? dollars : `${dollars.replace("$", "")} ${currency.toUpperCase()}`;
}
