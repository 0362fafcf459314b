import type { Bucket, Step } from "../../../api/generated";
import { formatDays, formatMonth } from "../../../format/days";
import { formatClock, formatDay } from "../../../format/time";

/** Short, for under the chart. */
export function axisLabel(step: Step, { start_ms, from }: Bucket): string {
  if (step === "hour") return formatClock(start_ms).slice(0, 5);
  return step === "month" ? formatMonth(from).replace(/(?<=^\w{3})\w+/, "") : formatDay(from);
}

export function periodName(step: Step, bucket: Bucket): string {
  if (step === "month") return formatMonth(bucket.from);
  const days = formatDays(bucket.from, bucket.to);
  return step === "hour" ? `${days}, ${axisLabel(step, bucket)}` : days;
}
