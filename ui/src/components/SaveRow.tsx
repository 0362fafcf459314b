import type { ReactNode } from "react";
import type { ApiError } from "../api/generated";
import { Button } from "./Button";
import { Row } from "./Layout";
import { ErrorNotice } from "./Notice";

type Props = {
  command: { isPending: boolean; isSuccess: boolean; error: ApiError | null };
  changed: boolean;
  label?: string;
  /** Shows the command's error in place of the usual notice. */
  failure?: ReactNode;
  children?: ReactNode;
};

/** The end of a settings form: its button, and how the last save went. */
export function SaveRow({ command, changed, label = "Save", failure, children }: Props) {
  return (
    <>
      {failure ?? <ErrorNotice error={command.error} />}
      <Row>
        <Button type="submit" disabled={!changed} busy={command.isPending}>
          {label}
        </Button>
        {children}
        <small role="status">{command.isSuccess && !changed && "Saved"}</small>
      </Row>
    </>
  );
}
