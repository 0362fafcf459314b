export const FREE_ACCESS = 100;

export type DiscountDraft = { kind: "none" | "percent" | "free"; percent: string };

export function describeDiscount(percent: number): string {
  if (percent === 0) return "Full price";
  return percent === FREE_ACCESS ? "Free access" : `${percent}% off`;
}

export function draftOf(percent: number): DiscountDraft {
  if (percent === 0) return { kind: "none", percent: "" };
  return percent === FREE_ACCESS ? { kind: "free", percent: "" } : { kind: "percent", percent: String(percent) };
}

/** As the engine takes it, or undefined while the percentage has yet to be typed. */
export function discountText({ kind, percent }: DiscountDraft): string | undefined {
  return { none: "", free: "free", percent: percent.trim() || undefined }[kind];
}
