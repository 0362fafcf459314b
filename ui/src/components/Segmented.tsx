import type { Option } from "./Field";
import styles from "./Segmented.module.css";

type Props<Value> = {
  label: string;
  options: (Option<Value> & { accent?: boolean })[];
  value: Value;
  onPick: (value: Value) => void;
};

/** Buttons rather than radios, so that an arrow key cannot give a tool away on its way past "Free". */
export function Segmented<Value extends string>({ label, options, value, onPick }: Props<Value>) {
  return (
    <fieldset className={styles.track} aria-label={label}>
      {options.map((option) => (
        <button
          key={option.value}
          type="button"
          className={styles.segment}
          data-tone={option.accent ? "success" : undefined}
          aria-pressed={option.value === value}
          onClick={() => onPick(option.value)}
        >
          {option.label}
        </button>
      ))}
    </fieldset>
  );
}
