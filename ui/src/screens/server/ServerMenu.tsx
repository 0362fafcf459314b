import * as Menu from "@radix-ui/react-dropdown-menu";
import { Ellipsis, Trash } from "lucide-react";
import { useState } from "react";
import { useCommand } from "../../api/hooks";
import { IconButton } from "../../components/Button";
import { Confirm } from "../../components/Confirm";
import styles from "./Server.module.css";

export function ServerMenu({ name }: { name: string }) {
  const [removing, setRemoving] = useState(false);
  return (
    <>
      <Menu.Root modal={false}>
        <Menu.Trigger asChild>
          <IconButton variant="plain" icon={Ellipsis} label="More actions" />
        </Menu.Trigger>
        <Menu.Portal>
          <Menu.Content className={styles.menu} align="end" sideOffset={4}>
            <Menu.Item className={styles.remove} onSelect={() => setRemoving(true)}>
              <Trash /> Remove server…
            </Menu.Item>
          </Menu.Content>
        </Menu.Portal>
      </Menu.Root>
      {removing && <ConfirmRemoval name={name} onClose={() => setRemoving(false)} />}
    </>
  );
}

export function ConfirmRemoval({ name, onClose }: { name: string; onClose: () => void }) {
  const remove = useCommand("server_remove");
  return (
    <Confirm
      destructive
      title={`Remove ${name}?`}
      description="Tollbar stops it and forgets its settings and prices. Its sales stay in the ledger, and buyers keep their credit."
      action="Remove"
      command={remove}
      onConfirm={() => remove.mutate({ server: name }, { onSuccess: onClose })}
      onClose={onClose}
    />
  );
}
