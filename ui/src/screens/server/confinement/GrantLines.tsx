import { Plus, X } from "lucide-react";
import { type KeyboardEvent, useId, useRef } from "react";
import type { GrantsView } from "../../../api/generated";
import { Button, IconButton } from "../../../components/Button";
import { TextInput } from "../../../components/Field";
import { Row } from "../../../components/Layout";
import { ErrorNotice } from "../../../components/Notice";
import { Switch } from "../../../components/Switch";
import styles from "./Confinement.module.css";
import type { GrantKind } from "./edits";
import type { ReachDraft } from "./useReach";

const WORDS: Record<GrantKind, { title: string; field: string; example: string }> = {
  read: { title: "Folders to read", field: "Folder to read", example: "~/Documents/manuals" },
  write: { title: "Folders to change", field: "Folder to change", example: "~/notes" },
  hosts: { title: "Named hosts", field: "Host and port", example: "localhost:5432" },
};

type Props = { draft: ReachDraft; grants: GrantsView };

/** A server's grants, a line for each kind. */
export function GrantLines({ draft, grants }: Props) {
  const hasInternet = grants.network === "internet";
  return (
    <div className={styles.lines}>
      <GrantLine kind="read" draft={draft} grants={grants} />
      <GrantLine kind="write" draft={draft} grants={grants} />
      <div className={styles.line}>
        <span className={styles.title}>The internet</span>
        <span className={styles.entry}>{hasInternet ? "Public websites" : <small>Off</small>}</span>
        <span className={styles.switch}>
          <Switch
            label="The internet"
            on={hasInternet}
            onToggle={(on) => draft.setGrants({ ...grants, network: on ? "internet" : "none" })}
          />
        </span>
      </div>
      <GrantLine kind="hosts" draft={draft} grants={grants} />
    </div>
  );
}

function GrantLine({ kind, draft, grants }: Props & { kind: GrantKind }) {
  const addButton = useRef<HTMLButtonElement>(null);
  const { title, field } = WORDS[kind];
  const entries = grants[kind];
  const isTyping = draft.typing?.kind === kind;
  // What had the focus is about to go.
  const keepFocus = () => addButton.current?.focus();

  function remove(unwanted: string) {
    keepFocus();
    draft.setGrants({ ...grants, [kind]: entries.filter((entry) => entry !== unwanted) });
  }

  function toggleField() {
    const open = () => draft.type({ kind, text: "" });
    if (isTyping) draft.type(undefined);
    else if (draft.typing?.text.trim()) draft.addTyped(open);
    else open();
  }

  return (
    <fieldset className={styles.line} aria-label={title}>
      <span className={styles.title}>{title}</span>
      <ul>
        {entries.length === 0 && (
          <li className={styles.entry}>
            <small>None</small>
          </li>
        )}
        {entries.map((entry) => (
          <li key={entry} className={styles.entry}>
            <code>{entry}</code>
            {grants.missing?.includes(entry) && <small className={styles.missing}>Missing</small>}
            <IconButton small icon={X} label={`Remove ${entry}`} onClick={() => remove(entry)} />
          </li>
        ))}
      </ul>
      <Button
        ref={addButton}
        small
        variant="quiet"
        icon={isTyping ? undefined : Plus}
        aria-label={isTyping ? "Cancel adding" : `Add a ${field.toLowerCase()}`}
        onClick={toggleField}
      >
        {isTyping ? "Cancel" : "Add"}
      </Button>
      {isTyping && <NewGrant kind={kind} draft={draft} onDone={keepFocus} />}
    </fieldset>
  );
}

function NewGrant({ kind, draft, onDone }: { kind: GrantKind; draft: ReachDraft; onDone: () => void }) {
  const problemId = useId();
  const { field, example } = WORDS[kind];
  const { error, isPending } = draft.check;
  const text = draft.typing?.text ?? "";
  const isEmpty = text.trim() === "";

  function onKeyDown(event: KeyboardEvent) {
    if (event.key !== "Enter" && event.key !== "Escape") return;
    // Enter would submit the form around the field.
    event.preventDefault();
    if (event.key === "Escape") {
      onDone();
      draft.type(undefined);
    } else if (!isEmpty) {
      draft.addTyped(onDone);
    }
  }

  return (
    <div className={styles.adding}>
      <Row>
        <TextInput
          mono
          autoFocus
          aria-label={field}
          aria-invalid={error !== null}
          aria-describedby={problemId}
          placeholder={example}
          value={text}
          onText={(text) => draft.type({ kind, text })}
          onKeyDown={onKeyDown}
        />
        <Button disabled={isEmpty} busy={isPending} onClick={() => draft.addTyped(onDone)}>
          Add
        </Button>
      </Row>
      <div id={problemId}>
        <ErrorNotice error={error} />
      </div>
    </div>
  );
}
