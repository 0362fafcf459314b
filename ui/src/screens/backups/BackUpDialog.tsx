import { useState } from "react";
import type { BackupMade } from "../../api/generated";
import { useCommand, useRead } from "../../api/hooks";
import { Button } from "../../components/Button";
import { Confirm } from "../../components/Confirm";
import { Modal } from "../../components/Modal";
import { TextField } from "../../components/TextField";
import { formatBytes } from "../../format/count";
import { closeDialog } from "../../state/dialog";
import { LeftOut, Path } from "./Aftermath";
import styles from "./Backups.module.css";
import { NewPassphrase, NOTHING_TYPED } from "./NewPassphrase";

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

const WITH_PASSPHRASE = "It encrypts the file, which then also carries your providers' keys and servers' secrets.";
const WITHOUT = "Without one, you enter those again on another computer.";
const WITH_DAILY = "Empty means the daily backups' passphrase.";

export function BackUpDialog({ moving }: { moving: boolean }) {
  const backup = useCommand("backup");
  const [path, setPath] = useState("");
  const [typed, setTyped] = useState(NOTHING_TYPED);
  const { passphrase, again } = typed;
  const usesDaily = useRead("backups", {}).data?.has_passphrase && !path.trim();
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
      <NewPassphrase
        label="Passphrase (optional)"
        hint={`${WITH_PASSPHRASE} ${usesDaily ? WITH_DAILY : WITHOUT}`}
        typed={typed}
        onChange={setTyped}
      />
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
  const advice = made.encrypted
    ? "It is encrypted, and cannot be restored without its passphrase."
    : "It holds the signing secret, so keep it to yourself.";
  return (
    <Modal
      large
      title={moving ? "Ready to move" : "Backed up"}
      description={`The file is ${formatBytes(made.bytes)}. ${advice}`}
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
            Restore it there, in Settings or with <code>tollbar restore FILE{made.encrypted && " --passphrase"}</code>.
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
