import { clsx } from "clsx";
import { ChevronDown, Search } from "lucide-react";
import { type ComponentProps, type ReactNode, useId } from "react";
import styles from "./Field.module.css";

// Names, paths and prices are not prose.
const VERBATIM = { spellCheck: false, autoComplete: "off", autoCorrect: "off", autoCapitalize: "off" };

type ControlProps = { id: string; "aria-describedby": string; "aria-invalid": boolean };

type FieldProps = {
  label: ReactNode;
  hint?: ReactNode;
  problem?: string;
  children: (control: ControlProps) => ReactNode;
};

/** Ties a label and a hint to the control between them. A problem takes the hint's place. */
export function Field({ label, hint, problem, children }: FieldProps) {
  const id = useId();
  const noteId = `${id}-note`;
  return (
    <div className={styles.field}>
      <label htmlFor={id} className={styles.label}>
        {label}
      </label>
      {children({ id, "aria-describedby": noteId, "aria-invalid": Boolean(problem) })}
      <small id={noteId} className={clsx(styles.note, problem && styles.problem)}>
        {problem ?? hint}
      </small>
    </div>
  );
}

type TextProps = { mono?: boolean; onText: (text: string) => void };

export function TextInput({ mono, onText, className, ...rest }: ComponentProps<"input"> & TextProps) {
  const classes = clsx(styles.input, mono && styles.mono, className);
  return <input className={classes} onChange={(event) => onText(event.target.value)} {...VERBATIM} {...rest} />;
}

export function CodeArea({ onText, ...rest }: ComponentProps<"textarea"> & Omit<TextProps, "mono">) {
  const classes = clsx(styles.input, styles.mono, styles.area);
  return <textarea className={classes} onChange={(event) => onText(event.target.value)} {...VERBATIM} {...rest} />;
}

export function SearchInput({ label, value, onText }: { label: string; value: string } & Omit<TextProps, "mono">) {
  return (
    <span className={styles.search}>
      <Search />
      <TextInput
        role="searchbox"
        aria-label={label}
        placeholder={label}
        value={value}
        onText={onText}
        onKeyDown={(event) => event.key === "Escape" && onText("")}
      />
    </span>
  );
}

export type Option<Value> = { value: Value; label: string };

type SelectProps<Value> = Omit<ComponentProps<"select">, "value"> & {
  options: Option<Value>[];
  value: Value;
  onPick: (value: Value) => void;
};

export function Select<Value extends string | number>({ options, onPick, ...rest }: SelectProps<Value>) {
  const pick = (option?: Option<Value>) => option && onPick(option.value);
  return (
    <span className={styles.select}>
      <select onChange={(event) => pick(options[event.target.selectedIndex])} {...rest}>
        {options.map(({ value, label }) => (
          <option key={value} value={value}>
            {label}
          </option>
        ))}
      </select>
      <ChevronDown />
    </span>
  );
}
