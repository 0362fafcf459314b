import type { Pause, Status } from "../api/generated";
import { useRead, useStatus } from "../api/hooks";
import { Button } from "../components/Button";
import { ErrorNotice, Notice } from "../components/Notice";
import { formatMoment } from "../format/time";
import { FailedAdditions } from "../screens/welcome/FailedAdditions";
import { openDialog } from "../state/dialog";
import { showLedger, useLedger } from "../state/preferences";
import { navigate, openInServer, useOpenServer, useRoute } from "../state/route";

/** What stops sales, or failed while the owner was elsewhere, shown over every screen. */
export function Banners() {
  const status = useStatus().data;
  if (!status) return null;
  return (
    <>
      {status.pause && <Paused pause={status.pause} />}
      <ErrorNotice banner error={status.ledger_problem} />
      {status.wallet_problem && <WalletProblem problem={status.wallet_problem} />}
      <PortProblem problem={status.local.problem} screen="settings" />
      <PortProblem problem={status.public?.problem ?? null} screen="publish" />
      <ConfinementNews notices={status.confinement_notices} />
      <FailedAdditions />
    </>
  );
}

// The whole explanation would fill a small window, so the dialog gives it.
function Paused({ pause: { moved, since_ms } }: { pause: Pause }) {
  const error = moved
    ? {
        message: "This Tollbar has moved to another computer.",
        next_step: `It has sold nothing since ${formatMoment(since_ms)}, so that two computers never spend one balance.`,
      }
    : { message: "Selling is paused after a restore.", next_step: "Read what may be missing, then resume." };
  const resume = (
    <Button small onClick={() => openDialog({ type: "resume" })}>
      Resume…
    </Button>
  );
  return <ErrorNotice banner error={error} action={resume} />;
}

/** One server at a time, and none while such a notice is on screen. Refusals stay out, as any buyer can cause one. */
function ConfinementNews({ notices }: { notices: Status["confinement_notices"] }) {
  const openServer = useOpenServer();
  const news = notices.filter(({ kind }) => kind !== "refused");
  const notice = news.find(({ kind }) => kind === "blocked") ?? news[0];
  if (!notice || news.some(({ server }) => server === openServer?.name)) return null;
  const open = (
    <Button small onClick={() => openInServer(notice.server, {})}>
      Open {notice.server}
    </Button>
  );
  return (
    <Notice banner tone={notice.kind === "blocked" ? "danger" : "neutral"} action={open}>
      <strong>{notice.title}.</strong>
    </Notice>
  );
}

/** The rail's own card shows it under Payments. */
function WalletProblem({ problem }: { problem: Status["wallet_problem"] }) {
  const liveRails = useRead("rail_list", { mode: "live" }).data;
  const mode = liveRails?.some((rail) => rail.rail === "wallet" && rail.problem) ? "live" : "test";
  const isLedgerShown = useLedger() === mode;
  const isThere = useRoute((route) => route.screen === "payments") && isLedgerShown;
  function open() {
    showLedger(mode);
    navigate({ screen: "payments" });
  }
  const fix = (
    <Button small onClick={open}>
      Open Payments
    </Button>
  );
  return <ErrorNotice banner error={isThere ? null : problem} action={fix} />;
}

/** `screen` has the port's field, and shows the problem beside it. */
function PortProblem({ problem, screen }: { problem: Status["local"]["problem"]; screen: "settings" | "publish" }) {
  const isThere = useRoute((route) => route.screen === screen);
  const fix = (
    <Button small onClick={() => navigate({ screen })}>
      Change the port
    </Button>
  );
  return <ErrorNotice banner error={isThere ? null : problem} action={fix} />;
}
