import { type ComponentProps, useRef } from "react";
import { Button } from "./Button";

type Props = Omit<ComponentProps<typeof Button>, "children"> & { onFile: (file: File) => void; children: string };

/** Opens the system's file chooser. */
export function FileButton({ onFile, ...button }: Props) {
  const input = useRef<HTMLInputElement>(null);
  return (
    <>
      <Button variant="quiet" small {...button} onClick={() => input.current?.click()} />
      <input
        ref={input}
        type="file"
        hidden
        aria-label={button.children}
        onChange={({ target }) => {
          const file = target.files?.[0];
          if (file) onFile(file);
          // Or choosing the same file again, once it is mended, would be no change.
          target.value = "";
        }}
      />
    </>
  );
}
