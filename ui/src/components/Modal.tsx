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
  /** For Escape, and for a click beside it while nothing has been entered. Without this, only its actions end it. */
  onDismiss?: () => void;
  children?: ReactNode;
};

let lastOpener: Element | null = null;

/** A dialog that takes the place of another inherits its opener. */
function findOpener(): Element | null {
  if (!document.activeElement?.closest("[role=dialog]")) lastOpener = document.activeElement;
  return lastOpener;
}

type OverlayProps = Dialog.DialogContentProps & Pick<Props, "onDismiss">;

/** A box over the window. It gives the focus back to whatever opened it, unless something else has taken it. */
export function Overlay({ onDismiss, className, ...content }: OverlayProps) {
  const [opener] = useState(findOpener);

  function restoreFocus(event: Event) {
    event.preventDefault();
    if (document.activeElement !== document.body) return;
    (opener instanceof HTMLElement && opener.isConnected ? opener : document.querySelector("main"))?.focus();
  }

  return (
    <Dialog.Root open onOpenChange={onDismiss}>
      <Dialog.Portal>
        {/* Radix's own overlay adds a style element, which the content security policy refuses. */}
        <div className={styles.overlay} />
        <Dialog.Content className={clsx(styles.dialog, className)} onCloseAutoFocus={restoreFocus} {...content} />
      </Dialog.Portal>
    </Dialog.Root>
  );
}

/** A form over the window. */
export function Modal({ title, description, large, actions, onSubmit, onDismiss, children }: Props) {
  const [hasInput, setHasInput] = useState(false);
  return (
    <Overlay
      className={clsx(large && styles.large)}
      onDismiss={onDismiss}
      onInteractOutside={(event) => hasInput && event.preventDefault()}
    >
      <Form onSubmit={onSubmit} onChange={() => setHasInput(true)}>
        <Dialog.Title>{title}</Dialog.Title>
        <Dialog.Description className={styles.description}>{description}</Dialog.Description>
        {children}
        <Row className={styles.actions}>{actions}</Row>
      </Form>
    </Overlay>
  );
}
