import { ArrowRight } from "lucide-react";
import type { Mode } from "../api/generated";
import { showLedger } from "../state/preferences";
import { navigate } from "../state/route";
import styles from "./Link.module.css";

/** Leads to the payments of `mode`, whichever ledger is showing now. */
export function PaymentsLink({ mode, children }: { mode: Mode; children: string }) {
  function open() {
    showLedger(mode);
    navigate({ screen: "payments" });
  }

  return (
    <button type="button" className={styles.link} onClick={open}>
      {children}
      <ArrowRight />
    </button>
  );
}
