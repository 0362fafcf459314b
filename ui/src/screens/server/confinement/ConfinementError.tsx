import type { ComponentProps } from "react";
import type { ApiError, ConfinementEdit } from "../../../api/generated";
import { Button } from "../../../components/Button";
import { ErrorNotice } from "../../../components/Notice";
import styles from "./Confinement.module.css";
import { allowedBy, GRANT_KINDS, type GrantKind } from "./edits";

const VERBS: Record<GrantKind, string> = { read: "read", write: "change", hosts: "connect to" };

const MAY_LACK_GRANT = "If it starts unconfined, it may lack a folder or a host. Add that, and try again.";

type Props = Omit<ComponentProps<typeof ErrorNotice>, "error"> & {
  error: ApiError | null;
  /** Set where the command changes only the confinement, which is then the likely cause of a failed start. */
  isConfining?: boolean;
  busy?: boolean;
  /** Sends the command again, with this added to it. */
  onRetry: (more: ConfinementEdit) => void;
};

/**
 * An error, with a button where a grant or a consent mends it.
 * The button replaces the engine's next step, which is written for a terminal.
 */
export function ConfinementError({ error, isConfining, busy, onRetry, ...notice }: Props) {
  const field = error?.field;
  if (isConfining && error?.code === "launch_failed" && !field) {
    return <ErrorNotice {...notice} error={{ ...error, next_step: MAY_LACK_GRANT }} />;
  }
  if (!error || (field?.name !== "denied" && field?.name !== "consent"))
    return <ErrorNotice error={error} {...notice} />;
  const mend =
    field.name === "denied" ? (
      <AllowAndRetry mend={field.mend} busy={busy} onAllow={onRetry} />
    ) : (
      <Button small onClick={() => onRetry({ accept: field.level })}>
        Accept what stays open
      </Button>
    );
  return <ErrorNotice {...notice} error={{ ...error, next_step: "" }} actionBelow action={mend} />;
}

type AllowProps = { mend: ConfinementEdit; busy?: boolean; onAllow: (mend: ConfinementEdit) => void };

/** Lists what the click grants, which the server's own output suggested. */
export function AllowAndRetry({ mend, busy, onAllow }: AllowProps) {
  return (
    <div className={styles.open}>
      <ul aria-label="What it needs">
        {GRANT_KINDS.flatMap((kind) =>
          allowedBy(mend, kind).map((entry) => (
            <li key={`${kind} ${entry}`}>
              Let it {VERBS[kind]} <code>{entry}</code>
            </li>
          )),
        )}
      </ul>
      <Button small busy={busy} onClick={() => onAllow(mend)}>
        Allow and try again
      </Button>
    </div>
  );
}
