import { useState } from "react";
import type { BackupsSet, BackupsView } from "../../api/generated";
import { useCommand } from "../../api/hooks";
import { Button } from "../../components/Button";
import { Confirm } from "../../components/Confirm";
import { Row } from "../../components/Layout";
import { Toggle } from "../../components/Toggle";
import { NewPassphrase, NOTHING_TYPED } from "./NewPassphrase";

export function DailyPassphrase({ backups: { has_passphrase, files } }: { backups: BackupsView }) {
  const [asking, setAsking] = useState<"set" | "remove">();
  const set = useCommand("backups_set");
  const close = () => {
    setAsking(undefined);
    set.reset();
  };
  return (
    <>
      <Toggle
        label="Encrypt with a passphrase"
        about={describe(has_passphrase, files)}
        on={has_passphrase}
        onToggle={(on) => setAsking(on ? "set" : "remove")}
      />
      {asking === "set" && <SetPassphrase set={set} onSaved={close} onClose={close} />}
      {asking === "remove" && <RemovePassphrase onClose={close} />}
    </>
  );
}

function describe(hasPassphrase: boolean, files: BackupsView["files"]): string {
  if (!hasPassphrase) return "Without one, whoever has a backup can make buyers' keys.";
  if (files.every((file) => file.encrypted)) return "New backups in this folder are encrypted.";
  return "New backups in this folder are encrypted. Some older ones are not: delete them once you have one that is.";
}

type SetProps = {
  set: ReturnType<typeof useCommand<"backups_set">>;
  /** A change of folder, which is saved together with the answer. */
  change?: BackupsSet;
  onSaved: () => void;
  onClose: () => void;
};

export function SetPassphrase({ set, change, onSaved, onClose }: SetProps) {
  const [typed, setTyped] = useState(NOTHING_TYPED);
  const save = (passphrase?: string) => set.mutate({ ...change, passphrase }, { onSuccess: onSaved });
  return (
    <Confirm
      large
      title="Encrypt new backups?"
      description="Whoever can read a backup can make buyers' keys. Encrypted ones also carry your providers' keys and servers' secrets."
      action="Set the passphrase"
      disabled={!typed.passphrase.trim() || typed.passphrase !== typed.again}
      command={set}
      onConfirm={() => save(typed.passphrase)}
      onClose={onClose}
    >
      <NewPassphrase
        label="Passphrase"
        hint="Keep a copy away from this computer: you need it to restore on another."
        typed={typed}
        onChange={setTyped}
      />
      {change && (
        <Row>
          <Button small onClick={() => save()}>
            Use this folder without one
          </Button>
        </Row>
      )}
    </Confirm>
  );
}

function RemovePassphrase({ onClose }: { onClose: () => void }) {
  const set = useCommand("backups_set");
  return (
    <Confirm
      destructive
      title="Stop encrypting new backups?"
      description="Tollbar forgets the passphrase. You will still need it for the backups that were made with it."
      action="Remove the passphrase"
      command={set}
      onConfirm={() => set.mutate({ passphrase: "" }, { onSuccess: onClose })}
      onClose={onClose}
    />
  );
}
