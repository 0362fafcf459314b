import { Switch } from "./Switch";
import styles from "./Toggle.module.css";

type Props = { label: string; about: string; on: boolean; onToggle: (on: boolean) => void };

/** A switch with room to explain itself. */
export function Toggle({ about, ...control }: Props) {
  return (
    // biome-ignore lint/a11y/noLabelWithoutControl: the switch is a button
    <label className={styles.toggle}>
      <Switch {...control} />
      <span>{control.label}</span>
      <small>{about}</small>
    </label>
  );
}
