import { useState } from "react";
import type { BackupMade } from "../../api/generated";
import { useCommand } from "../../api/hooks";
import { Button } from "../../components/Button";
import { Confirm } from "../../components/Confirm";
import { Modal } from "../../components/Modal";
import { TextField } from "../../components/TextField";
import { formatBytes } from "../../format/count";
import { closeDialog } from "../../state/dialog";
import { LeftOut, Path } from "./Aftermath";
import styles from "./Backups.module.css";

const STAYING = {
  title: "Back up now?",
  description:
    "It writes your settings, both ledgers, the signing secret and buyers' folders to one file that only you can read. Selling goes on meanwhile.",
  action: "Back up",
};

const MOVING = {
  title: "Move to another computer?",
  description:
    "It finishes the calls in flight, stops selling here for good, and writes everything to one file. Buyers get no answer until you restore that file on the other computer, where their keys and balances work as before.",
  action: "Stop selling and write the file",
};

export function BackUpDialog({ moving }: { moving: boolean }) {
  const backup = useCommand("backup");
  const [path, setPath] = useState("");
  const [passphrase, setPassphrase] = useState("");
  const [again, setAgain] = useState("");
  if (backup.data) return <Made made={backup.data} moving={moving} />;
  return (
    <Confirm
      large
      {...(moving ? MOVING : STAYING)}
      destructive={moving}
      disabled={passphrase !== "" && passphrase !== again}
      command={backup}
      onConfirm={() => backup.mutate({ path: path.trim() || null, passphrase: passphrase || null, moving })}
      onClose={() => backup.isPending || closeDialog()}
    >
      <TextField
        type="password"
        label="Passphrase (optional)"
        hint="At least 12 characters. With one, the file also carries your providers' keys and servers' variables. Without, you enter those again on another computer."
        value={passphrase}
        onText={setPassphrase}
      />
      {passphrase && (
        <TextField
          type="password"
          label="The passphrase again"
          hint="It cannot be recovered."
          problem={passphrase.startsWith(again) ? undefined : "The two differ."}
          value={again}
          onText={setAgain}
        />
      )}
      <TextField
        mono
        label="File (optional)"
        placeholder="A new file in the folder of backups"
        hint="A full path that is not taken."
        value={path}
        onText={setPath}
      />
    </Confirm>
  );
}

function Made({ made, moving }: { made: BackupMade; moving: boolean }) {
  return (
    <Modal
      large
      title={moving ? "Ready to move" : "Backed up"}
      description={`The file is ${formatBytes(made.bytes)}. It holds the signing secret, so keep it to yourself.`}
      actions={
        <Button type="submit" variant="primary">
          Done
        </Button>
      }
      onSubmit={closeDialog}
      onDismiss={closeDialog}
    >
      <Path path={made.path} />
      {moving && (
        <ol className={styles.points}>
          <li>Copy the file to the other computer.</li>
          <li>
            Restore it there, in Settings or with <code>tollbar restore FILE</code>.
          </li>
          <li>
            Keep the app or <code>tollbar serve</code> running there, at the same public address.
          </li>
        </ol>
      )}
      <LeftOut lead="On another computer, you will have to enter these again:" items={made.left_out} />
    </Modal>
  );
}
