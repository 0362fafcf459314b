import { Redo2, Undo2 } from "lucide-react";
import type { PriceEditView } from "../../../api/generated";
import { useCommand } from "../../../api/hooks";
import { Button } from "../../../components/Button";

export function useUndo(server: string) {
  const command = useCommand("price_undo");
  return {
    error: command.error,
    id: command.variables?.id,
    isPending: command.isPending,
    run: (id: number) => command.mutate({ server, id }),
  };
}

export function UndoButton({ edit, undo }: { edit: PriceEditView; undo: ReturnType<typeof useUndo> }) {
  if (!edit.can_undo) return null;
  const isUndo = edit.undoes !== null;
  return (
    <Button
      small
      icon={isUndo ? Redo2 : Undo2}
      busy={undo.isPending && undo.id === edit.id}
      // By the second click of a double click, another change is under the pointer.
      onClick={({ detail }) => detail < 2 && undo.run(edit.id)}
    >
      {isUndo ? "Redo" : "Undo"}
    </Button>
  );
}
