import { subjectOf, type Target } from "../api/catalog.ts";
import { useCatalog } from "../api/session.ts";
import { useEditing } from "./editing.ts";
import { Icon } from "./icon.tsx";
import { Problem } from "./states.tsx";

export interface EditorProps {
  target: Target;
  isEditable: boolean;
  onChange: () => void;
}

export function Description({ target, isEditable, onChange }: EditorProps) {
  const catalog = useCatalog();
  const { name, description = "" } = subjectOf(target);
  const editing = useEditing<HTMLTextAreaElement>(async (text) => {
    if (text === description) return;
    await catalog.describe(target, text);
    onChange();
  });

  if (editing.isOpen) {
    return (
      <form class="editor" {...editing.form}>
        <textarea
          ref={editing.field}
          aria-label={`Description of ${name}`}
          defaultValue={description}
        />
        <Problem error={editing.action.error} />
        <div class="row">
          <button class="primary">{editing.action.isPending ? "Saving…" : "Save"}</button>
          <button type="button" onClick={editing.close}>
            Cancel
          </button>
          <span class="muted small">Ctrl+Enter saves</span>
        </div>
      </form>
    );
  }
  return (
    <div class="description">
      <p class={description ? "prose" : "muted"}>{description || "No description"}</p>
      {isEditable && (
        <button
          ref={editing.opener}
          class="quiet"
          aria-label={`Edit the description of ${name}`}
          title="Edit"
          onClick={editing.open}
        >
          <Icon name="edit" />
        </button>
      )}
    </div>
  );
}
