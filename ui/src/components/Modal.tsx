import * as Dialog from "@radix-ui/react-dialog";
import { clsx } from "clsx";
import { type ReactNode, useState } from "react";
import { Form, Row } from "./Layout";
import styles from "./Modal.module.css";

type Props = {
  title: string;
  description: string;
  /** For a form of several fields. */
  large?: boolean;
  actions: ReactNode;
  onSubmit: () => void;
  /** For Escape and a click beside it. Without this, only its actions end it. */
  onDismiss?: () => void;
  children?: ReactNode;
};

let lastOpener: Element | null = null;

/** A dialog that takes the place of another inherits its opener. */
function findOpener(): Element | null {
  if (!document.activeElement?.closest("[role=dialog]")) lastOpener = document.activeElement;
  return lastOpener;
}

/** A form over the window. It gives the focus back to whatever opened it. */
export function Modal({ title, description, large, actions, onSubmit, onDismiss, children }: Props) {
  const [opener] = useState(findOpener);
  return (
    <Dialog.Root open onOpenChange={onDismiss}>
      <Dialog.Portal>
        <Dialog.Overlay className={styles.overlay} />
        <Dialog.Content
          className={clsx(styles.dialog, large && styles.large)}
          onCloseAutoFocus={() => opener instanceof HTMLElement && opener.focus()}
        >
          <Form onSubmit={onSubmit}>
            <Dialog.Title>{title}</Dialog.Title>
            <Dialog.Description className={styles.description}>{description}</Dialog.Description>
            {children}
            <Row className={styles.actions}>{actions}</Row>
          </Form>
        </Dialog.Content>
      </Dialog.Portal>
    </Dialog.Root>
  );
}
