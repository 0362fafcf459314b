import { clsx } from "clsx";
import type { ComponentProps, ReactNode } from "react";
import styles from "./Layout.module.css";

type BoxProps = { className?: string; children: ReactNode };

export function Row({ className, children }: BoxProps) {
  return <div className={clsx(styles.row, className)}>{children}</div>;
}

/** Pushes what follows it in a row to the far end. */
export function Spacer() {
  return <span className={styles.spacer} />;
}

export function Form({
  onSubmit,
  className,
  ...rest
}: Omit<ComponentProps<"form">, "onSubmit"> & { onSubmit: () => void }) {
  return (
    <form
      className={clsx(styles.stack, className)}
      onSubmit={(event) => {
        event.preventDefault();
        onSubmit();
      }}
      {...rest}
    />
  );
}

export function PageHeader({ title, children }: { title: string; children?: ReactNode }) {
  return (
    <header className={styles.header}>
      <h1>{title}</h1>
      {children}
    </header>
  );
}

export function Scroll({ className, ...rest }: ComponentProps<"div">) {
  return <div className={clsx(styles.scroll, className)} {...rest} />;
}

/** A list, and beside it the details of what is selected. */
export function Split({ pane, children }: { pane: ReactNode; children: ReactNode }) {
  return (
    <div className={styles.split}>
      <div className={styles.list}>{children}</div>
      {pane}
    </div>
  );
}
