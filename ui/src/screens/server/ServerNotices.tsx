import type { Mode, ServerView } from "../../api/generated";
import { useStatus } from "../../api/hooks";
import { isRemote } from "../../components/launch/useLaunch";
import { ErrorNotice, Notice } from "../../components/Notice";
import { PaymentsLink } from "../../components/PaymentsLink";
import { useLedger } from "../../state/preferences";
import { startServer, useStartFailure } from "../../state/startFailures";
import { ConfinementError } from "./confinement/ConfinementError";
import { useMend } from "./confinement/useMend";
import { MaskedNotice } from "./MaskedNotice";

const MONEY: Record<Mode, string> = { test: "play money", live: "real money" };

export function ServerNotices({ server }: { server: ServerView }) {
  const ledger = useLedger();
  const startFailure = useStartFailure(server);
  const { name, mode, state, problem } = server;
  const mend = useMend(name, () => startServer(server));
  // That notice names the cause, and mends it.
  const isBlocked = useStatus().data?.confinement_notices.some(
    ({ server, kind }) => server === name && kind === "blocked",
  );
  const restarting =
    state === "stopped"
      ? ""
      : `Tollbar keeps ${isRemote(server) ? "reconnecting" : "restarting it"}, and calls that fail cost nothing. `;
  return (
    <>
      <ConfinementError
        banner
        error={startFailure && (mend.error ?? startFailure)}
        busy={mend.isPending}
        onRetry={mend.allow}
      />
      {problem && state !== "running" && !isBlocked && (
        <ErrorNotice
          banner
          error={{
            message: problem,
            next_step: `${restarting}Look in Logs, then check its ${isRemote(server) ? "URL" : "command"} in Settings.`,
          }}
        />
      )}
      <MaskedNotice server={server} />
      {mode !== ledger && (
        <Notice banner tone={mode === "test" ? "test" : "neutral"}>
          <strong>
            {name} is in {mode} mode, so this page shows {MONEY[mode]}.
          </strong>{" "}
          The sidebar, Feed, Earnings and Payments are showing {MONEY[ledger]}.
        </Notice>
      )}
      {!server.payable && (
        <Notice banner tone="neutral" action={<PaymentsLink mode={mode}>Set up payments</PaymentsLink>}>
          <strong>Buyers have no way to pay yet.</strong> Give a wallet address, or connect your own checkout.
        </Notice>
      )}
    </>
  );
}
