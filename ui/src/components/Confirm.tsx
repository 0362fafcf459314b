import * as Dialog from "@radix-ui/react-dialog";
import type { ReactNode } from "react";
import type { ApiError } from "../api/generated";
import { Button } from "./Button";
import styles from "./Confirm.module.css";
import { Form, Row } from "./Layout";
import { ErrorNotice } from "./Notice";

type Props = {
  title: string;
  description: string;
  action: string;
  destructive?: boolean;
  command: { isPending: boolean; error: ApiError | null };
  onConfirm: () => void;
  onClose: () => void;
  children?: ReactNode;
};

/** A dialog that asks before a command runs, and stays open to show why it failed. */
export function Confirm({ title, description, action, destructive, command, onConfirm, onClose, children }: Props) {
  return (
    <Dialog.Root open onOpenChange={onClose}>
      <Dialog.Portal>
        <Dialog.Overlay className={styles.overlay} />
        <Dialog.Content className={styles.dialog}>
          <Form onSubmit={onConfirm}>
            <Dialog.Title>{title}</Dialog.Title>
            <Dialog.Description className={styles.description}>{description}</Dialog.Description>
            {children}
            <ErrorNotice error={command.error} />
            <Row className={styles.actions}>
              <Button onClick={onClose}>Cancel</Button>
              <Button type="submit" variant={destructive ? "danger" : "primary"} busy={command.isPending}>
                {action}
              </Button>
            </Row>
          </Form>
        </Dialog.Content>
      </Dialog.Portal>
    </Dialog.Root>
  );
}
