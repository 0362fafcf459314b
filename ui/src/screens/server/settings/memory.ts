import type { Remembers } from "../../../api/generated";

export type Place = Exclude<Remembers, "nothing">;

export const PLACES: { value: Place; title: string; about: string }[] = [
  { value: "in_memory", title: "Only in memory", about: "It writes nothing down, and forgets when its process ends." },
  {
    value: "in_files",
    title: "In files",
    about: "Separate processes still share files, so each buyer needs a folder as well as a process.",
  },
  {
    value: "elsewhere",
    title: "Elsewhere, such as a database",
    about: "Every process would reach the same store, so Tollbar cannot keep buyers apart.",
  },
];

/** Completes "You said that it …". */
export const ANSWERS: Record<Remembers, string> = {
  nothing: "remembers nothing between calls.",
  in_memory: "remembers things only in memory, so each buyer has a process of their own.",
  in_files: "remembers things in files, so each buyer has a process and a folder of their own.",
  elsewhere: "remembers things elsewhere, such as in a database.",
};
