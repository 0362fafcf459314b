// The go-live check asks the public address and the live rails, so it runs only while Publish is open.

import { useQuery } from "@tanstack/react-query";
import { useEffect } from "react";
import { create } from "zustand";
import { control } from "../../api/control";
import type { Check, ServerView, Status } from "../../api/generated";
import { useRead, useStatus } from "../../api/hooks";

const useLastFailures = create(() => ({ count: 0 }));

export const countFailures = (checks: Check[]) => checks.filter((check) => check.state === "failed").length;

/** Runs again whenever something that it judges has changed. */
export function useCheckup(status: Status, server: ServerView | undefined) {
  const backups = useRead("backups", {});
  const judged = [
    [status.public, status.pause, status.ledger_problem, backups.data?.last_at_ms],
    server && [server.published, server.state, server.mode, server.priced, server.flagged],
  ];
  const checkup = useQuery({
    queryKey: ["doctor", server?.name, judged],
    queryFn: () => control("doctor", { server: server?.name ?? null }),
    enabled: !backups.isPending,
    gcTime: 0,
    placeholderData: (last, query) => (query?.queryKey[1] === server?.name ? last : undefined),
  });
  useEffect(() => {
    if (checkup.data) useLastFailures.setState({ count: countFailures(checkup.data.checks) });
  }, [checkup.data]);
  return checkup;
}

/** The failures of the last check. A lost tunnel is known without one. */
export function useCountToFix(): number {
  const listener = useStatus().data?.public;
  const { count } = useLastFailures();
  return Math.max(count, listener?.problem || listener?.tunnel?.problem ? 1 : 0);
}
