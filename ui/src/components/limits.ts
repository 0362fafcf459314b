import type { Limits } from "../api/generated";

export const LIMITS: Record<keyof Limits, { label: string; hint: string }> = {
  free_per_minute: { label: "Free calls a minute", hint: "Completions count too." },
  failed_per_minute: { label: "Failed calls a minute", hint: "Each paid call earns one back." },
  at_once: { label: "Calls at once", hint: "For a buyer. At least 64." },
  stranger_at_once: { label: "Strangers' calls at once", hint: "For each address that has never paid." },
};

/** Those that one buyer can have their own of. */
export const BUYER_LIMITS = ["free_per_minute", "failed_per_minute", "at_once"] as const;
