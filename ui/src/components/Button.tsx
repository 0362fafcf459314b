import { clsx } from "clsx";
import { LoaderCircle, type LucideIcon } from "lucide-react";
import type { ComponentProps } from "react";
import styles from "./Button.module.css";

type Props = ComponentProps<"button"> & {
  variant?: "plain" | "primary" | "danger" | "quiet";
  small?: boolean;
  icon?: LucideIcon;
  /** Shows a spinner and ignores clicks. Unlike `disabled`, it keeps the keyboard's focus. */
  busy?: boolean;
};

export function Button({ variant = "plain", small, icon: Icon, busy, className, children, onClick, ...rest }: Props) {
  return (
    <button
      type="button"
      className={clsx(styles.button, styles[variant], small && styles.small, !children && styles.square, className)}
      aria-disabled={busy || undefined}
      onClick={busy ? (event) => event.preventDefault() : onClick}
      {...rest}
    >
      {busy ? <Spinner /> : Icon && <Icon />}
      {children}
    </button>
  );
}

export function IconButton({ label, ...rest }: Props & { label: string; icon: LucideIcon }) {
  return <Button variant="quiet" aria-label={label} title={label} {...rest} />;
}

export function Spinner() {
  return <LoaderCircle className={styles.spinner} />;
}
