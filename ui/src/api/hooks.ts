import { type UseQueryOptions, useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { actionSender } from "./actions";
import { rereadTopic } from "./cache";
import { type Command, control, type Input, type Output } from "./control";
import type { ApiError, Topic } from "./generated";

/** The commands that only read, and the changes that make each one's answer stale. */
const READS = {
  status: ["setup"],
  server_list: ["setup"],
  server_logs: ["logs"],
  command_line_read: ["setup"],
  variable_is_secret: ["setup"],
  import_scan: ["setup"],
  price_list: ["setup", "money"],
  price_preview: [],
  plan: ["setup"],
  plan_try: ["setup", "money"],
  plan_quote: ["setup"],
  price_history: ["setup"],
  feed: ["feed"],
  feed_call: ["feed"],
  earnings: ["money"],
  earnings_report: ["setup", "money"],
  today: ["money"],
  buyer_report: ["money"],
  inflow_list: ["money"],
  export_progress: ["export"],
  audit: [],
  rail_list: ["setup", "money"],
  webhook_list: ["setup", "money"],
  seller: ["setup"],
  buyer_list: ["money"],
  buyer_page: ["money"],
  buyer_show: ["money"],
  call_list: ["setup", "money"],
  limits: ["setup"],
  wallet_options: [],
  address_check: [],
  settlement_list: ["money"],
  payment_list: ["money"],
  tunnel_choices: [],
  tunnel_logs: ["logs", "setup"],
  snippets: ["setup"],
  backups: ["setup"],
  tray_status: ["setup"],
} satisfies Partial<Record<Command, Topic[]>>;

type ReadOptions<Data> = Omit<UseQueryOptions<Data, ApiError>, "queryKey" | "queryFn"> & {
  /** Reads once and then ignores changes. */
  frozen?: boolean;
};

/** The query behind `useRead`, for reading many at once. */
export function readOf<C extends keyof typeof READS>(command: C, input: Input<C>, frozen = false) {
  return {
    queryKey: [command, input, frozen],
    queryFn: () => control(command, input),
    meta: { topics: frozen ? [] : READS[command] },
  };
}

/** The answer to a reading command, kept up to date. */
export function useRead<C extends keyof typeof READS>(
  command: C,
  input: Input<C>,
  { frozen = false, ...options }: ReadOptions<Output<C>> = {},
) {
  return useQuery<Output<C>, ApiError>({ ...readOf(command, input, frozen), ...options });
}

/** Sends a command that acts, so that a double click or a second try does it only once. */
export function useAction<C extends Command>(command: C) {
  const [send] = useState(actionSender);
  return (input: Input<C>) => send(JSON.stringify([command, input]), (token) => control(command, input, token));
}

/** A command that acts. It stays pending until the screen shows its effect, so old values never flash back. */
export function useCommand<C extends Command>(command: C, changes: Topic = "setup") {
  return useMutation<Output<C>, ApiError, Input<C>>({
    mutationFn: useAction(command),
    onSuccess: () => rereadTopic(changes),
  });
}

export const useStatus = () => useRead("status", {});

export const useServers = () => useRead("server_list", {});
