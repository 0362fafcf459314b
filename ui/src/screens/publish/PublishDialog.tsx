import * as Dialog from "@radix-ui/react-dialog";
import { X } from "lucide-react";
import { useEffect, useState } from "react";
import type { ServerView } from "../../api/generated";
import { useCommand } from "../../api/hooks";
import { IconButton } from "../../components/Button";
import { Confirm } from "../../components/Confirm";
import { Overlay } from "../../components/Modal";
import modal from "../../components/Modal.module.css";
import { openInServer } from "../../state/route";
import { useReachDraft } from "../server/confinement/useReach";
import { PublishForm } from "../server/settings/PublishForm";
import styles from "./Publish.module.css";

type Props = { server: ServerView; onClose: () => void };

/** Publishes a private server or unpublishes a public one, and closes once that has happened. */
export function PublishDialog({ server, onClose }: Props) {
  const [wasPublished] = useState(server.published);
  useEffect(() => {
    if (server.published !== wasPublished) onClose();
  });
  return wasPublished ? <Unpublish server={server} onClose={onClose} /> : <Publish server={server} onClose={onClose} />;
}

function Publish({ server, onClose }: Props) {
  const draft = useReachDraft(server);
  return (
    <Overlay
      className={modal.large}
      onDismiss={onClose}
      // Escape belongs to the field of a new grant while that is open, and a stray click loses no edits.
      onEscapeKeyDown={(event) => draft.typing && event.preventDefault()}
      onInteractOutside={(event) => Object.keys(draft.editWithTyped).length > 0 && event.preventDefault()}
    >
      <div className={styles.stack}>
        <Dialog.Title>Publish {server.name}</Dialog.Title>
        <Dialog.Description className={modal.description}>
          It will answer at your public address{server.mode === "test" && ", in test mode only to keys that you issue"}.
        </Dialog.Description>
        <PublishForm
          server={server}
          draft={draft}
          listsGrants
          onEditCommand={() => openInServer(server.name, { tab: "settings" })}
        />
      </div>
      <IconButton small className={styles.close} icon={X} label="Close" onClick={onClose} />
    </Overlay>
  );
}

function Unpublish({ server: { name }, onClose }: Props) {
  const unpublish = useCommand("unpublish_server");
  return (
    <Confirm
      destructive
      title={`Unpublish ${name}?`}
      description="It stops answering at your public address at once. Buyers keep their keys and credit."
      action="Unpublish"
      command={unpublish}
      onConfirm={() => unpublish.mutate({ server: name })}
      onClose={onClose}
    />
  );
}
