import { type ComponentProps, type ReactNode, useState } from "react";
import { Button } from "../../../components/Button";

type Props = ComponentProps<typeof Button> & { dialog: (close: () => void) => ReactNode };

/** Each opening starts its dialog afresh. */
export function DialogButton({ dialog, ...button }: Props) {
  const [open, setOpen] = useState(false);
  return (
    <>
      <Button small aria-haspopup="dialog" onClick={() => setOpen(true)} {...button} />
      {open && dialog(() => setOpen(false))}
    </>
  );
}
