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
  disabled?: boolean;
  command: { isPending: boolean; error: ApiError | null };
  onConfirm: () => void;
  onClose: () => void;
  children?: ReactNode;
};

/** A dialog that asks before a command runs, and stays open to show why it failed. */
export function Confirm(props: Props) {
  const { title, description, action, destructive, disabled, command, onConfirm, onClose, children } = props;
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
              <Button
                type="submit"
                variant={destructive ? "danger" : "primary"}
                disabled={disabled}
                busy={command.isPending}
              >
                {action}
              </Button>
            </Row>
          </Form>
        </Dialog.Content>
      </Dialog.Portal>
    </Dialog.Root>
  );
}
