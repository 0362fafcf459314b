import { CircleDollarSign, FlaskConical } from "lucide-react";
import { showLedger, useLedger } from "../state/preferences";
import styles from "./LedgerSwitch.module.css";

const LEDGERS = [
  { mode: "test", word: "Test", Icon: FlaskConical },
  { mode: "live", word: "Live", Icon: CircleDollarSign },
] as const;

export function LedgerSwitch() {
  const ledger = useLedger();
  return (
    <fieldset
      className={styles.track}
      aria-label="Ledger to show"
      title="Picks the ledger you see. No server changes mode."
    >
      {LEDGERS.map(({ mode, word, Icon }) => (
        <button
          key={mode}
          type="button"
          className={styles[mode]}
          aria-pressed={mode === ledger}
          onClick={() => showLedger(mode)}
        >
          {mode === ledger ? (
            <>
              <Icon /> {word} mode
            </>
          ) : (
            word
          )}
        </button>
      ))}
    </fieldset>
  );
}
