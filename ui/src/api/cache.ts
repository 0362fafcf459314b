// What the window has read from the engine, kept fresh by the engine's "changed" events.

import { type Query, QueryClient } from "@tanstack/react-query";
import { listen } from "@tauri-apps/api/event";
import { type ApiError, type Topic, WRITES } from "./generated";
import { paced } from "./paced";

declare module "@tanstack/react-query" {
  interface Register {
    defaultError: ApiError;
    queryMeta: { topics: Topic[] };
  }
}

// The engine is on this computer, so it makes no difference whether the network is up.
export const queryClient = new QueryClient({
  defaultOptions: {
    queries: { networkMode: "always", retry: false, refetchOnWindowFocus: false },
    mutations: { networkMode: "always" },
  },
});

const REST_MS: Record<Topic, number> = { setup: 0, feed: 50, logs: 200, money: 1000, export: 100 };
const DATE_CHECK_MS = 10_000;

// Each query keeps its own pace, so a slow report holds nothing else back.
const triggers = new WeakMap<Query, Partial<Record<Topic, () => void>>>();

function queriesOf(topic: Topic): Query[] {
  return queryClient.getQueryCache().findAll({ predicate: (query) => query.meta?.topics.includes(topic) ?? false });
}

async function reread(query: Query): Promise<void> {
  // A read under way may predate the change, so it finishes and another follows.
  await Promise.allSettled([query.promise]);
  await queryClient.invalidateQueries({ queryKey: query.queryKey, exact: true }, { cancelRefetch: false });
}

// Drawing an answer can cost more than reading it, so the pace counts both. React draws in a task of its own.
async function painted(): Promise<void> {
  await new Promise((drawn) => setTimeout(drawn));
  await new Promise((done) => requestAnimationFrame(() => setTimeout(done)));
}

function noteChange(topic: Topic): void {
  for (const query of queriesOf(topic)) {
    const byTopic = triggers.get(query) ?? {};
    triggers.set(query, byTopic);
    byTopic[topic] ??= paced(() => reread(query).then(painted), REST_MS[topic]);
    byTopic[topic]();
  }
}

/** Resolves once everything on screen that `command` changes has been read again. */
export async function rereadAfter(command: keyof typeof WRITES): Promise<void> {
  const topics: Topic[] = WRITES[command];
  const stale = new Set(topics.flatMap(queriesOf));
  await Promise.all([...stale].map(reread));
}

export async function followChanges(): Promise<void> {
  followMidnight();
  await listen<Topic[]>("changed", ({ payload }) => {
    for (const topic of payload) noteChange(topic);
  });
}

// Watches the date, because a timer set for midnight fires late after the computer sleeps.
function followMidnight(): void {
  // Reports go by this computer's day, and caps and allowances by UTC's.
  const dates = (now = new Date()) => `${now.toDateString()} ${now.getUTCDate()}`;
  let day = dates();
  setInterval(() => {
    const today = dates();
    if (today !== day) noteChange("money");
    day = today;
  }, DATE_CHECK_MS);
}
