import { ChevronDown, ChevronRight } from "lucide-react";
import { type ReactNode, useState } from "react";
import styles from "./Advanced.module.css";
import { Button } from "./Button";

/** The fields of a form that most people can leave alone. */
export function Advanced({ startOpen, children }: { startOpen: boolean; children: ReactNode }) {
  const [open, setOpen] = useState(startOpen);
  return (
    <>
      <Button
        small
        variant="quiet"
        className={styles.toggle}
        icon={open ? ChevronDown : ChevronRight}
        aria-expanded={open}
        onClick={() => setOpen(!open)}
      >
        Advanced
      </Button>
      {open && children}
    </>
  );
}
