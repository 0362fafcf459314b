import { CircleCheck, TriangleAlert } from "lucide-react";
import { useRead, useStatus } from "../api/hooks";
import { NONE, plural } from "../format/count";
import { formatMoney } from "../format/money";
import { useLedger } from "../state/preferences";
import styles from "./StatusCard.module.css";

export function StatusCard() {
  return (
    <div className={styles.card}>
      <EarnedToday />
      <Gateway />
    </div>
  );
}

function EarnedToday() {
  const mode = useLedger();
  const { data: today, isSuccess, isError } = useRead("today", { mode });
  const calls = today?.paid_calls ? plural(today.paid_calls, "paid call") : "No paid calls yet";
  return (
    <section className={styles.earned} aria-label="Earned today">
      <small>Earned today</small>
      <span className={styles.money} data-tone={mode === "test" ? "test" : "neutral"}>
        {mode === "test" ? "Play money" : "Real money"}
      </span>
      <strong className={styles.amount}>{isSuccess ? formatMoney(today.earned_micros) : NONE}</strong>
      <small className={styles.calls}>{isSuccess ? calls : isError ? "Cannot read the ledger" : "Loading…"}</small>
    </section>
  );
}

function Gateway() {
  const { data: status, error } = useStatus();
  if (error) return <GatewayLine title="Not connected" detail="No answer from Tollbar" />;
  if (!status) return null;
  const { listening, url, port, problem } = status.local;
  if (status.pause?.moved) return <GatewayLine title="Gateway stopped" detail="Moved elsewhere" />;
  if (listening) {
    const isSelling = !status.pause && !status.ledger_problem;
    const title = isSelling ? "Gateway running" : "Gateway running, but not selling";
    return <GatewayLine healthy={isSelling} title={title} detail={new URL(url).host} />;
  }
  const cause = problem?.code === "port_taken" ? "is taken" : "failed";
  return <GatewayLine title="Gateway stopped" detail={`Port ${port} ${problem ? cause : "is closed"}`} />;
}

function GatewayLine({ healthy, title, detail }: { healthy?: boolean; title: string; detail: string }) {
  return (
    <section className={styles.gateway} aria-label="Gateway" data-tone={healthy ? "success" : "danger"}>
      {healthy ? <CircleCheck /> : <TriangleAlert />}
      {title}
      <code className={styles.address}>{detail}</code>
    </section>
  );
}
