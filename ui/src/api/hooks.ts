import { type UseQueryOptions, useMutation, useQuery } from "@tanstack/react-query";
import { useState } from "react";
import { actionSender } from "./actions";
import { rereadAfter } from "./cache";
import { type Command, control, type Input, type Output } from "./control";
import { type ApiError, READS, type WRITES } from "./generated";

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
export function useCommand<C extends keyof typeof WRITES>(command: C) {
  return useMutation<Output<C>, ApiError, Input<C>>({
    mutationFn: useAction(command),
    onSuccess: () => rereadAfter(command),
  });
}

export const useStatus = () => useRead("status", {});

export const useServers = () => useRead("server_list", {});
