import { useMutation } from "@tanstack/react-query";
import { useState } from "react";
import { queryClient } from "../../api/cache";
import type { BackupFile, Restored } from "../../api/generated";
import { useAction, useRead } from "../../api/hooks";
import { Button } from "../../components/Button";
import { Confirm } from "../../components/Confirm";
import { Modal } from "../../components/Modal";
import { TextField } from "../../components/TextField";
import { formatMoment } from "../../format/time";
import { closeDialog } from "../../state/dialog";
import { LeftOut, Path } from "./Aftermath";
import styles from "./Backups.module.css";

export function RestoreDialog({ file }: { file?: BackupFile }) {
  const restore = useMutation({
    mutationFn: useAction("restore"),
    // Nothing that was read before still holds.
    onSuccess: () => queryClient.invalidateQueries(),
  });
  const [path, setPath] = useState(file?.path ?? "");
  const [passphrase, setPassphrase] = useState("");
  const hasDaily = useRead("backups", {}).data?.has_passphrase;
  if (restore.data) return <Outcome restored={restore.data} />;
  return (
    <Confirm
      large
      destructive
      title={file ? `Restore the backup of ${formatMoment(file.at_ms)}?` : "Restore a backup?"}
      description="It replaces this computer's servers, prices, settings and ledgers with those in the file."
      action="Restore"
      disabled={!path.trim()}
      command={restore}
      onConfirm={() => restore.mutate({ path: path.trim(), passphrase: passphrase || null })}
      onClose={() => restore.isPending || closeDialog()}
    >
      <ul className={styles.points}>
        <li>The file is verified first, and what it replaces is kept in the data folder.</li>
        <li>An old backup rewinds money, so selling stays paused until you resume it.</li>
      </ul>
      {file ? (
        <Path path={path} />
      ) : (
        <TextField
          mono
          label="Backup file"
          hint="Its full path. Unless you chose another folder, daily ones are in the data folder, under backups."
          value={path}
          onText={setPath}
        />
      )}
      <TextField
        type="password"
        label={file?.encrypted ? "Passphrase" : "Passphrase, if it has one"}
        hint={hasDaily ? "Empty tries the daily backups' passphrase." : undefined}
        value={passphrase}
        onText={setPassphrase}
      />
    </Confirm>
  );
}

function Outcome({ restored: { backup_at_ms, kept_at, pause, left_out } }: { restored: Restored }) {
  return (
    <Modal
      large
      title={`Restored the backup of ${formatMoment(backup_at_ms)}`}
      description={pause?.explanation ?? "The move left no gap, so this computer sells from now on."}
      actions={
        <Button type="submit" variant="primary">
          Done
        </Button>
      }
      onSubmit={closeDialog}
      onDismiss={closeDialog}
    >
      <LeftOut lead="Enter these again:" items={left_out} />
      {kept_at && (
        <>
          <small>What it replaced is kept in:</small>
          <Path path={kept_at} />
        </>
      )}
    </Modal>
  );
}
