import { useMutation } from "@tanstack/react-query";
import { FileKey } from "lucide-react";
import { control } from "../../api/control";
import { uploadOf } from "../../api/upload";
import { FileButton } from "../FileButton";
import { ErrorNotice } from "../Notice";
import styles from "./Launch.module.css";

type Props = {
  label: string;
  /** Takes the file's variables, and says what became of them. */
  onLoad: (variables: Record<string, string>) => string;
};

/** Reads a `.env` file into a form. Nothing is stored until that form is saved. */
export function EnvFile({ label, onLoad }: Props) {
  const load = useMutation({
    mutationFn: async (file: File) => onLoad(await control("env_read", { origin: await uploadOf(file) })),
  });
  return (
    <>
      <FileButton icon={FileKey} busy={load.isPending} onFile={load.mutate}>
        {label}
      </FileButton>
      {(load.isSuccess || load.isError) && (
        <div className={styles.loaded}>
          <ErrorNotice error={load.error && { ...load.error, next_step: load.error.next_step || MEND }} />
          {load.data && <small role="status">{load.data}</small>}
        </div>
      )}
    </>
  );
}

const MEND = "Mend the file, and choose it again.";
