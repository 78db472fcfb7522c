import type { ComponentChildren } from "preact";
import { useId } from "preact/hooks";
import { subjectOf } from "../api/catalog.ts";
import { useCatalog } from "../api/session.ts";
import { useAction } from "../lib/async.ts";
import { searchHref } from "../lib/route.ts";
import type { EditorProps } from "./description.tsx";
import { useEditing } from "./editing.ts";
import { Icon } from "./icon.tsx";
import { Problem } from "./states.tsx";

const BUILT_IN = [
  ...["None", "NonSensitive", "Sensitive"].map((name) => `PII.${name}`),
  ...["Personal", "SpecialCategory"].map((name) => `PersonalData.${name}`),
  ...[1, 2, 3, 4, 5].map((tier) => `Tier.Tier${tier}`),
];

export function Tag({ name, children }: { name: string; children?: ComponentChildren }) {
  const isSensitive = name === "PII.Sensitive" || name.startsWith("PersonalData.");
  return <span class={isSensitive ? "tag sensitive" : "tag"}>{children ?? name}</span>;
}

export function Tags({ target, isEditable, onChange }: EditorProps) {
  const catalog = useCatalog();
  const { name, tags = [] } = subjectOf(target);
  const suggestions = useId();
  const removal = useAction();
  const adding = useEditing<HTMLInputElement>((tag) => catalog.addTag(target, tag).then(onChange));
  const remove = (position: number) =>
    removal.run(async () => {
      await catalog.removeTag(target, position);
      adding.opener.current?.focus();
      onChange();
    });

  return (
    <div class="row tags">
      {tags.map(({ tagFQN }, position) => (
        <Tag key={tagFQN} name={tagFQN}>
          <a href={searchHref({ q: tagFQN })}>{tagFQN}</a>
          {isEditable && (
            <button
              class="quiet"
              aria-label={`Remove ${tagFQN} from ${name}`}
              onClick={() => remove(position)}
            >
              <Icon name="remove" />
            </button>
          )}
        </Tag>
      ))}
      {adding.isOpen && (
        <form class="row" {...adding.form}>
          <input
            ref={adding.field}
            list={suggestions}
            aria-label={`New tag of ${name}`}
            placeholder="Category.Name"
            required
          />
          <datalist id={suggestions}>
            {BUILT_IN.map((tag) => (
              <option value={tag} />
            ))}
          </datalist>
          <button class="primary">Add</button>
          <button type="button" onClick={adding.close}>
            Cancel
          </button>
        </form>
      )}
      {isEditable && !adding.isOpen && (
        <button
          ref={adding.opener}
          class="quiet"
          aria-label={`Add a tag to ${name}`}
          onClick={adding.open}
        >
          <Icon name="add" />
          {tags.length === 0 && "Tag"}
        </button>
      )}
      <Problem error={adding.action.error ?? removal.error} />
    </div>
  );
}
