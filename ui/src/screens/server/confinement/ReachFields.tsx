import { Button, Spinner } from "../../../components/Button";
import { Question } from "../../../components/Choice";
import { ErrorNotice, Notice } from "../../../components/Notice";
import { Prose } from "../../../components/Prose";
import styles from "./Confinement.module.css";
import { GrantLines } from "./GrantLines";
import type { ReachForm } from "./useReach";

/** What a confined server can reach, to read and to edit. */
export function ReachFields({ form }: { form: ReachForm }) {
  const { grants, reach, preview } = form;
  const retry = (
    <Button small onClick={() => preview.refetch()}>
      Try again
    </Button>
  );
  return (
    <>
      {!reach && !preview.error && (
        <small role="status">
          <Spinner /> Finding what it can reach…
        </small>
      )}
      {grants && form.isConfined && (
        <Question text="This server can reach…">
          <GrantLines draft={form} grants={grants} />
          {reach?.level === "full" && (
            <small>It also has its runtime and a private home, and nothing else of this computer or its network.</small>
          )}
          {reach && reach.cautions.length > 0 && (
            <Notice tone="neutral">
              <ul className={styles.open} aria-label="Cautions">
                {reach.cautions.map(({ text }) => (
                  <li key={text} className={styles.caution}>
                    {text}
                  </li>
                ))}
              </ul>
            </Notice>
          )}
        </Question>
      )}
      <ErrorNotice error={preview.error} action={retry} />
    </>
  );
}

/** What stays open below full confinement, with the owner's consent to it where buyers could reach that. */
export function StaysOpen({ form }: { form: ReachForm }) {
  const { server, reach, asksConsent, hasConsent, accept } = form;
  if (!reach || reach.stays_open.length === 0) return null;
  const verb = reach.level === server.confinement ? "is" : "would be";
  return (
    <Notice tone="neutral">
      <div className={styles.open}>
        <strong>
          This server {verb} {reach.level === "none" ? "unconfined" : "only partly confined"}.
        </strong>
        {reach.reason && (
          <p>
            <Prose text={reach.reason} />
          </p>
        )}
        <ul className={styles.bullets} aria-label="What stays open">
          {reach.stays_open.map((sentence) => (
            <li key={sentence}>
              <Prose text={sentence} />
            </li>
          ))}
        </ul>
        {asksConsent && (
          <label className={styles.consent}>
            <input type="checkbox" checked={hasConsent} onChange={() => accept(hasConsent ? undefined : reach.level)} />
            I accept that this stays open to buyers
          </label>
        )}
      </div>
    </Notice>
  );
}
