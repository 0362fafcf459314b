import type { ReactNode } from "react";
import type { ApiError } from "../api/generated";
import { Button } from "./Button";
import { Modal } from "./Modal";
import { ErrorNotice } from "./Notice";

type Props = {
  title: string;
  description: string;
  action: string;
  large?: boolean;
  destructive?: boolean;
  disabled?: boolean;
  command: { isPending: boolean; error: ApiError | null };
  onConfirm: () => void;
  onClose: () => void;
  children?: ReactNode;
};

/** A dialog that asks before a command runs, and stays open to show why it failed. */
export function Confirm({ action, destructive, disabled, command, onConfirm, onClose, children, ...modal }: Props) {
  const actions = (
    <>
      <Button onClick={onClose}>Cancel</Button>
      <Button type="submit" variant={destructive ? "danger" : "primary"} disabled={disabled} busy={command.isPending}>
        {action}
      </Button>
    </>
  );
  return (
    <Modal {...modal} actions={actions} onSubmit={onConfirm} onDismiss={onClose}>
      {children}
      <ErrorNotice error={command.error} />
    </Modal>
  );
}
