import { Switch } from "./Switch";
import styles from "./Toggle.module.css";

type Props = { label: string; about: string; on: boolean; onToggle: (on: boolean) => void };

/** A switch with room to explain itself. */
export function Toggle({ about, ...control }: Props) {
  return (
    <div className={styles.toggle}>
      <Switch {...control} />
      <span>{control.label}</span>
      <small>{about}</small>
    </div>
  );
}
