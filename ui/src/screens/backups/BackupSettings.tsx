import { Archive } from "lucide-react";
import { useState } from "react";
import type { BackupFile, BackupsView } from "../../api/generated";
import { useCommand, useRead } from "../../api/hooks";
import { Button } from "../../components/Button";
import { Form, Row } from "../../components/Layout";
import { Loaded } from "../../components/Loaded";
import { ErrorNotice } from "../../components/Notice";
import { NumberField, wholeNumberProblem } from "../../components/NumberForm";
import { SaveRow } from "../../components/SaveRow";
import { Setting } from "../../components/Setting";
import { TextField } from "../../components/TextField";
import { Toggle } from "../../components/Toggle";
import { formatBytes } from "../../format/count";
import { formatMoment } from "../../format/time";
import { openDialog } from "../../state/dialog";
import styles from "./Backups.module.css";
import { DailyPassphrase, SetPassphrase } from "./DailyPassphrase";

const MOST_KEPT = 365;

export function BackupSettings() {
  const backups = useRead("backups", {});
  return (
    <Setting
      title="Backups"
      about="A backup holds your settings, both ledgers, the signing secret and buyers' folders. Keep a copy on another disk."
    >
      <Loaded query={backups}>
        {(backups) => (
          <>
            <Schedule backups={backups} />
            <DailyPassphrase backups={backups} />
            <Files files={backups.files} />
          </>
        )}
      </Loaded>
      <Row className={styles.actions}>
        <Button icon={Archive} onClick={() => openDialog({ type: "back-up" })}>
          Back up now…
        </Button>
        <Button onClick={() => openDialog({ type: "restore" })}>Restore a file…</Button>
        <Button onClick={() => openDialog({ type: "move" })}>Move to another computer…</Button>
      </Row>
    </Setting>
  );
}

function Schedule({ backups }: { backups: BackupsView }) {
  const toggle = useCommand("backups_set");
  const set = useCommand("backups_set");
  const [typed, setTyped] = useState<{ keep?: string; folder?: string }>({});
  const [asking, setAsking] = useState(false);
  const { keep = String(backups.keep), folder = backups.folder } = typed;
  const last =
    backups.last_at_ms === null ? "None has been made yet." : `Last backup: ${formatMoment(backups.last_at_ms)}.`;
  const failure = backups.problem ? { message: "The last daily backup failed.", next_step: backups.problem } : null;
  const change = { keep: typed.keep ? Number(typed.keep) : undefined, folder: typed.folder?.trim() };
  const onSaved = () => {
    setTyped({});
    setAsking(false);
  };
  // Another folder may be shared or synced, so its backups should be encrypted.
  const needsPassphrase = !backups.has_passphrase && !!change.folder && change.folder !== backups.folder;
  return (
    <>
      <Form onSubmit={() => (needsPassphrase ? setAsking(true) : set.mutate(change, { onSuccess: onSaved }))}>
        <Toggle
          label="Back up every day"
          about={`${last} Those that you make yourself are never removed.`}
          on={backups.daily}
          onToggle={(daily) => toggle.mutate({ daily })}
        />
        <ErrorNotice error={toggle.error ?? failure} />
        <div className={styles.schedule}>
          <TextField
            mono
            label="Folder"
            placeholder="backups, in the data folder"
            value={folder}
            onText={(folder) => setTyped({ ...typed, folder })}
          />
          <NumberField
            label="Daily ones to keep"
            most={MOST_KEPT}
            text={keep}
            onText={(keep) => setTyped({ ...typed, keep })}
          />
        </div>
        <SaveRow command={set} changed={Object.keys(typed).length > 0 && !wholeNumberProblem(keep, MOST_KEPT)} />
      </Form>
      {asking && <SetPassphrase set={set} change={change} onSaved={onSaved} onClose={() => setAsking(false)} />}
    </>
  );
}

function Files({ files }: { files: BackupFile[] }) {
  if (files.length === 0) return <small className={styles.none}>No backups in this folder yet.</small>;
  return (
    <ul className={styles.files} aria-label="Backup files">
      {files.map((file) => (
        <li key={file.path}>
          <time>{formatMoment(file.at_ms)}</time>
          <code className="truncate" title={file.path}>
            {file.path.split(/[\\/]/).at(-1)}
          </code>
          {file.encrypted && <small>Encrypted</small>}
          <small>{formatBytes(file.bytes)}</small>
          <Button
            small
            aria-label={`Restore the backup of ${formatMoment(file.at_ms)}`}
            onClick={() => openDialog({ type: "restore", file })}
          >
            Restore…
          </Button>
        </li>
      ))}
    </ul>
  );
}
