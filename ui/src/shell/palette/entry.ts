import type { LucideIcon } from "lucide-react";

export type Entry = {
  label: string;
  /** Searched too. With the label, it tells the entry from all others. */
  detail?: string;
  /** Other words that find it. */
  also?: string;
  icon: LucideIcon;
  keys?: string[];
  /** The palette stays open until a promise settles, to show why it failed. */
  run: () => unknown;
};

/** Those that hold every word, with the closest labels first. */
export function matching(entries: Entry[], search: string): Entry[] {
  const wanted = search.trim().toLowerCase();
  const words = wanted.split(/\s+/);
  const rank = ({ label }: Entry) =>
    Number(label.toLowerCase() === wanted) + Number(label.toLowerCase().startsWith(wanted));
  return entries
    .filter(({ label, detail = "", also = "" }) => {
      const text = `${label} ${detail} ${also}`.toLowerCase();
      return words.every((word) => text.includes(word));
    })
    .sort((a, b) => rank(b) - rank(a));
}
