import { ImportDialog } from "../screens/import/ImportDialog";
import { ConfirmRemoval } from "../screens/server/ServerMenu";
import { closeDialog, useDialog } from "../state/dialog";
import { Palette } from "./palette/Palette";
import { ShortcutSheet } from "./ShortcutSheet";

export function WindowDialogs() {
  const dialog = useDialog();
  switch (dialog?.type) {
    case "palette":
      return <Palette />;
    case "shortcuts":
      return <ShortcutSheet />;
    case "import":
      return <ImportDialog origin={dialog.origin} ticked={dialog.ticked} />;
    case "remove":
      return <ConfirmRemoval name={dialog.server} onClose={closeDialog} />;
    case undefined:
      return null;
  }
}
