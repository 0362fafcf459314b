const MOST_STEPS = 5;
const EMPTY_TOP_MICROS = 1_000_000;

/** Round marks for a chart's scale, from zero to at least `highest`. All are whole numbers. */
export function axisTicks(highest: number): number[] {
  const top = highest > 0 ? highest : EMPTY_TOP_MICROS;
  for (let magnitude = 1; ; magnitude *= 10) {
    const step = [magnitude, 2 * magnitude, 5 * magnitude].find((step) => step * MOST_STEPS >= top);
    if (step) return Array.from({ length: Math.ceil(top / step) + 1 }, (_, count) => count * step);
  }
}
