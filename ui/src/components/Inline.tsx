// Small controls that stand within a sentence, each as wide as what it holds.

import { clsx } from "clsx";
import type { ComponentProps } from "react";
import { Select, TextInput } from "./Field";
import styles from "./Inline.module.css";

type InputProps = ComponentProps<typeof TextInput> & { label: string; value: string };

export function InlineInput({ label, className, ...rest }: InputProps) {
  return (
    <span className={clsx(styles.box, styles.input, className)} data-text={rest.value || rest.placeholder}>
      <TextInput aria-label={label} onFocus={(event) => event.target.select()} {...rest} />
    </span>
  );
}

type SelectProps<Value extends string> = ComponentProps<typeof Select<Value>> & { label: string; mono?: boolean };

export function InlineSelect<Value extends string>({ label, mono, ...rest }: SelectProps<Value>) {
  const text = rest.options.find(({ value }) => value === rest.value)?.label;
  return (
    <span className={clsx(styles.box, styles.select, mono && styles.mono)} data-text={text}>
      <Select aria-label={label} title={text} {...rest} />
    </span>
  );
}
